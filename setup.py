"""Beam's `--setup_file` needs this file to ship the package. The metadata is in pyproject.toml."""

from setuptools import setup

setup()
