"""Training on the CPU, with a launch into the double in each step, for test_cuda_torch.py."""

import ctypes
import sys

import torch

driver = ctypes.CDLL("libcuda.so.1")


class Kernel(ctypes.Structure):
    _fields_ = (("symbol", ctypes.c_char_p), ("duration_ns", ctypes.c_uint64))


class Launch(torch.autograd.Function):
    @staticmethod
    def forward(_context, tensor, duration_ns):
        kernel = Kernel(b"product", duration_ns)
        driver.cuLaunchKernel(ctypes.byref(kernel), 1, 1, 1, 1, 1, 1, 0, None, None, None)
        return tensor.clone()

    @staticmethod
    def backward(_context, gradient):
        return gradient, None


driver.cudaSetDevice(0)
weight = torch.ones(2, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=0.1)
for step in range(10):
    if sys.argv[1] == "numbered":
        with torch.profiler.record_function(f"ProfilerStep#{step}"):
            Launch.apply(weight, 1000 * (step + 1))
    else:
        Launch.apply(weight, 1000 * (step + 1)).sum().backward()
        optimizer.step()
driver.cudaDeviceSynchronize()
