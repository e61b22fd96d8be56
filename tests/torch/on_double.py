"""An operator and a backward function that do device work: on_double.py DOUBLE ALLOCATOR."""

import ctypes
import importlib.util
import sys
from pathlib import Path

# As with a CUDA wheel, the allocator's library is there by the end of `import torch`.
driver = ctypes.CDLL(sys.argv[1])
libraries = Path(importlib.util.find_spec("torch").origin).parent / "lib"
ctypes.CDLL(str(libraries / "libtorch_global_deps.so"), ctypes.RTLD_GLOBAL)
ctypes.CDLL(str(libraries / "libc10.so"), ctypes.RTLD_GLOBAL)
device = ctypes.CDLL(sys.argv[2])
device.kernel_launch.argtypes = [ctypes.c_uint64]
device.tensor_report.argtypes = [ctypes.c_size_t, ctypes.c_int64]

import torch  # noqa: E402


def scale(tensor):
    device.tensor_report(0, 4096)
    device.tensor_report(4096, 512)
    device.kernel_launch(5000)
    device.tensor_report(4096, -512)
    return tensor * 2


operators = torch.library.Library("double", "DEF")
operators.define("scale(Tensor tensor) -> Tensor")
operators.impl("scale", scale, "CPU")


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(_context, tensor):
        return torch.ops.double.scale(tensor)

    @staticmethod
    def backward(_context, gradient):
        device.kernel_launch(700)
        device.tensor_report(0, -4096)
        return gradient


for _ in range(3):
    Scale.apply(torch.ones(2, requires_grad=True)).sum().backward()
# Memory that is not PyTorch's, such as a library's workspace.
driver.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(100))
