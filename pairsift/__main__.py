"""`python -m pairsift`."""

from pairsift.cli.main import run

run()
