"""What texseg raises and warns with."""


class TexsegError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""


class TexsegWarning(UserWarning):
    """The result is usable, but not what was asked for."""


class Cancelled(Exception):
    """The caller stopped the run."""
