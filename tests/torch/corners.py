"""Unusual uses of PyTorch, each inside a range of its name: corners.py SCENE..."""

import ctypes
import os
import sys
import threading
import warnings

import torch
from torch import nn
from torch.profiler import record_function

TORCH, SHAPES, MODULES, PYTHON_CALLS, TENSORS = 16, 32, 64, 128, 256


def in_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def threads():
    in_thread(lambda: torch.ones(2).cosh())


def handed_over():
    handed = record_function("handed")
    handed.__enter__()
    in_thread(lambda: handed.__exit__(None, None, None))
    torch.ones(2).tan()


def overlapping():
    first, second = record_function("first"), record_function("second")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    torch.ones(2).atan()
    second.__exit__(None, None, None)


def failing():
    try:
        nn.Linear(2, 2)(torch.ones(3))
    except RuntimeError:
        torch.ones(2).erf()


def odd_tensors():
    warnings.simplefilter("ignore")
    torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]).relu()
    torch.ones(1, 2, 1, 2, 1, 2, 3).log1p()
    torch.ones(2, 2).to_sparse().neg()
    torch.ones(4, device="meta").expm1()
    torch.hstack([torch.ones(1)] * 31)


class Generator(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Softplus(), nn.Softsign()])

    def generate(self, values):
        return self.blocks[1](self.blocks[0](values))


def root_never_called():
    Generator().generate(torch.ones(2, requires_grad=True)).sum().backward()


def numbered_steps():
    optimizer = torch.optim.SGD([nn.Parameter(torch.ones(1))], lr=1)
    optimizer.step()
    for number in (7, 8):
        with record_function(f"ProfilerStep#{number}"):
            optimizer.step()
            optimizer.step()


def fast_ranges():
    """A range counts once beside torch.profiler, and goes on counting after it."""
    fast = getattr(torch._C._profiler, "_RecordFunctionFast", record_function)
    with fast("fast"):
        pass
    with torch.profiler.profile() as profile, fast("fast"):
        pass
    with fast("fast"):
        pass
    assert [row.count for row in profile.key_averages() if row.key == "fast"] == [1]
    assert getattr(torch.autograd.profiler, "_is_profiler_enabled", True)


def session(name, flags, work):
    library = ctypes.PyDLL(os.environ["LIBSCOPETAB"])
    options = (ctypes.c_uint32 * 16)(64, flags)
    assert library.sctab_start(options) == 0
    work()
    assert library.sctab_stop() == 0
    assert library.sctab_save(None, f"{name}.sctab".encode()) == 0


def sessions():
    """For a run without `scopetab run`."""
    model, older = nn.Linear(4, 4), [torch.ones(1000)]

    def work():
        older.clear()
        model(torch.empty(250, 4))

    session("all", SHAPES | MODULES | PYTHON_CALLS | TENSORS, work)
    assert not getattr(torch.autograd.profiler, "_is_profiler_enabled", False)
    session("none", 0, work)
    session("operators", TORCH, work)


def unknown_release():
    torch.version.__version__ = os.environ["RELEASE"]
    session("unknown", SHAPES | MODULES, lambda: nn.Tanh()(torch.ones(2, requires_grad=True)))


for scene in sys.argv[1:]:
    with record_function(scene):
        globals()[scene]()
