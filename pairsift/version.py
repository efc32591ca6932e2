"""The release. It is part of every checkpoint's key."""

__version__ = "0.1.0"
