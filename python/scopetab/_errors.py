"""The package's exceptions, and its warning."""


class Error(Exception):
    """Something that scopetab could not do. The message names the cause."""


class OptionError(Error, ValueError):
    """An option that is unknown, has a wrong value, or does not suit the profile."""


class FileError(Error, OSError):
    """A file that could not be read or written, or that is no profile or trace."""


class UnsupportedError(Error, NotImplementedError):
    """A part of torch.profiler that scopetab.torch does not have."""


class ProfileWarning(UserWarning):
    """Something was dropped, repaired or capped in the figures that are being returned."""
