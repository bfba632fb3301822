"""CuPy and PyTorch where there is a GPU. Where it is emulated, stand-ins for the little of them that is called."""

import ctypes
import importlib.util
import sys
import weakref
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import numpy as np

from multirung import _core

RUNTIME = ctypes.CDLL(_core.__file__)
IS_EMULATED = hasattr(RUNTIME, "cudaMalloc")
_SOURCES = []  # A copy waits in its stream, and what it reads must last.


def _copy(to, source, size, stream):
    assert RUNTIME.cudaMemcpyAsync(*map(ctypes.c_void_p, (to, source, size, 4, stream))) == 0


class _Block:
    """Memory on the emulated GPU, which NumPy may describe but not touch."""

    def __init__(self, shape, dtype):
        address = ctypes.c_void_p()
        assert RUNTIME.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(int(np.prod(shape)) * dtype.itemsize)) == 0
        self.__array_interface__ = {"shape": shape, "typestr": dtype.str, "data": (address.value, False), "version": 3}
        weakref.finalize(self, RUNTIME.cudaFree, address)


class _Array:
    def __init__(self, view, library):
        self._view, self._library = view, library
        self.shape, self.ndim = view.shape, view.ndim

    def __len__(self):
        return len(self._view)

    def __getitem__(self, key):
        return type(self)(self._view[key], self._library)

    @property
    def T(self):
        return type(self)(self._view.T, self._library)

    def get(self):
        values = np.empty(self.shape, self._view.dtype)
        _copy(values.ctypes.data, self._view.ctypes.data, values.nbytes, self._library.stream)
        RUNTIME.cudaStreamSynchronize(ctypes.c_void_p(self._library.stream))
        return values

    def item(self):
        return self.get().item()

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream):
        assert stream == (self._library.stream or 1)
        capsule = self._view.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = 2  # Its kind of device follows its data pointer.
        return capsule


class _StandIn:
    def __init__(self, name):
        self.stream, self.float64 = 0, np.float64
        self._kind = type("Array", (_Array,), {"__module__": name})
        choice = mock.MagicMock()
        self.cuda = SimpleNamespace(
            Device=choice,
            device=choice,
            get_current_stream=lambda: SimpleNamespace(ptr=self.stream),
            current_stream=lambda: SimpleNamespace(cuda_stream=self.stream),
        )

    def empty(self, shape, dtype=np.float64, device="cuda"):
        return self._kind(np.asarray(_Block(shape, np.dtype(dtype))), self)

    def zeros(self, shape, dtype=np.float64, device="cuda"):
        return self.put(np.zeros(shape, dtype))

    def put(self, values):
        array = self.empty(values.shape, values.dtype)
        _SOURCES.append(values.copy())
        _copy(array._view.ctypes.data, _SOURCES[-1].ctypes.data, values.nbytes, self.stream)
        return array

    asarray = put
    get = staticmethod(_Array.get)

    @contextmanager
    def other_stream(self):
        stream = ctypes.c_void_p()
        RUNTIME.cudaStreamCreateWithFlags(ctypes.byref(stream), 1)
        with mock.patch.object(self, "stream", stream.value):
            yield
        RUNTIME.cudaStreamDestroy(stream)


def _cupy():
    import cupy

    return SimpleNamespace(put=cupy.asarray, get=cupy.asnumpy, other_stream=lambda: cupy.cuda.Stream(non_blocking=True))


def _torch():
    import torch

    return SimpleNamespace(
        put=lambda values: torch.tensor(values, device="cuda"),
        get=lambda tensor: tensor.numpy(force=True),
        other_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
    )


@contextmanager
def library(name):
    """With `put`, `get` and `other_stream`, or None if it is not installed."""
    if IS_EMULATED:
        with mock.patch.dict(sys.modules, {name: _StandIn(name)}):
            yield sys.modules[name]
    else:
        yield importlib.util.find_spec(name) and {"cupy": _cupy, "torch": _torch}[name]()
