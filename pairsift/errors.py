"""The one exception that pairsift raises on purpose."""


class PairsiftError(Exception):
    """Input or settings that the user can mend. The message names the cause and the cure."""
