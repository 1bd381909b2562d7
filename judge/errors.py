"""Faults that a user can mend. The message names the file, the cause and the remedy."""


class RehearError(Exception):
    """Bad usage or input. The command line prints the message and exits 2."""
