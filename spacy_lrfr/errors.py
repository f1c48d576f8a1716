"""The exception and warning types of the package."""


class LrfrError(ValueError):
    """A problem that the user can mend. The command line prints it without a traceback."""


class LrfrWarning(UserWarning):
    """Results may be worse than they could be; the message says why."""
