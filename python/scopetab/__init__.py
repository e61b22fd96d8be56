"""PyTorch's profiler table for any program.

    with scopetab.profile(shapes=True) as p:
        with scopetab.scope("forward"):
            model(batch)
    print(p.table(sort="self_cpu", limit=10))

`load` reads profiles and traces, `diff` compares them, and `scopetab.torch` stands in for
`torch.profiler`.
"""

try:
    from scopetab._record import Scope, mark, scope, step
    from scopetab._record import version as __version__
except ModuleNotFoundError as error:
    raise ImportError(
        "scopetab was built without Python's headers. Install them (python3-dev on Debian and "
        "Ubuntu), and then scopetab again."
    ) from error

from scopetab._block import profile
from scopetab._causes import carry
from scopetab._diff import Comparison, diff
from scopetab._errors import Error, FileError, OptionError, ProfileWarning, UnsupportedError
from scopetab._profile import Explanation, Profile, load

__all__ = [
    "Comparison",
    "Error",
    "Explanation",
    "FileError",
    "OptionError",
    "Profile",
    "ProfileWarning",
    "Scope",
    "UnsupportedError",
    "__version__",
    "carry",
    "diff",
    "load",
    "mark",
    "profile",
    "scope",
    "step",
]
