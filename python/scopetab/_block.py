"""Recording a block of code."""

from typing import TypeVar

from scopetab import _analyse, _record
from scopetab._errors import Error
from scopetab._options import Option, option_text
from scopetab._profile import Profile

_Self = TypeVar("_Self", bound="profile")


class profile(Profile):
    """Records scopes, PyTorch's operators and CUDA work on every thread of this process.

        with scopetab.profile(shapes=True) as p:
            train_step()
        print(p.table(limit=10))

    Blocks may be nested, and may run under `scopetab run`. Each gives its own figures, and leaves
    those of what is around it whole.

    Args:
        shapes: Operators' input shapes, for `group_by="shape"` and `columns="flops"`.
        modules: Each nn.Module call, for `view="modules"`.
        python_calls: Each Python function as a scope.
        memory: Tensors, from PyTorch's allocators.
        timeline: Each single event, for steps, windows, the critical path and exports.
        torch: PyTorch's operators.
        cuda: CUDA work. By default it is timed if the machine has NVIDIA's driver.
        options: Other recording flags of `scopetab run`, such as `graph_owner="capture"`.
    """

    def __init__(
        self,
        *,
        shapes: bool = False,
        modules: bool = False,
        python_calls: bool = False,
        memory: bool = False,
        timeline: bool = False,
        torch: bool = True,
        cuda: bool | None = None,
        **options: Option,
    ) -> None:
        super().__init__()
        # The command spells these two the other way round.
        torch = torch and not options.pop("no_torch", False)
        cuda = False if options.pop("no_cuda", False) else cuda
        self._options = option_text(
            {
                "shapes": bool(shapes),
                "modules": bool(modules),
                "python_calls": bool(python_calls),
                "tensors": bool(memory),
                "timeline": bool(timeline),
                "torch": bool(torch),
                "cuda": _record.has_cuda_driver() if cuda is None else bool(cuda),
                **options,
            }
        )
        self._block: object = None

    def start(self) -> None:
        """Begins recording, for code that `with` does not suit. Earlier figures are dropped."""
        if self._block is not None:
            raise Error("this profile is recording already")
        self._handle = None
        self._block = _record.block_begin(self._options)

    def _end(self) -> bytes:
        block, self._block = self._block, None
        if block is None:
            raise Error("this profile is not recording")
        return _record.block_end(block)

    def stop(self) -> None:
        """Ends recording. From here on the figures can be read."""
        self._handle = _analyse.decode((self._end(),))

    def step(self) -> None:
        """The same as `scopetab.step()`."""
        _record.step()

    def __enter__(self: _Self) -> _Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
