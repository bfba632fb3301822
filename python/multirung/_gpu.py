"""Arrays that lie on a GPU. They reach the core through DLPack, and answers are made by the library they came from."""

import sys
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core

_CUDA, _CUDA_MANAGED = 2, 13  # DLPack's numbers for kinds of memory.
_DEFAULT_STREAM = 1  # In DLPack and in CUDA.


class Home(NamedTuple):
    """The library that an array belongs to, and the number of its GPU."""

    library: str
    gpu: int

    def selected(self) -> AbstractContextManager[object]:
        """Makes the GPU the library's current one."""
        if self.library not in ("cupy", "torch"):
            return nullcontext()
        cuda = sys.modules[self.library].cuda
        context: AbstractContextManager[object] = (cuda.Device if self.library == "cupy" else cuda.device)(self.gpu)
        return context

    def stream(self) -> int:
        with self.selected():
            if self.library == "cupy":
                return int(sys.modules["cupy"].cuda.get_current_stream().ptr) or _DEFAULT_STREAM
            if self.library == "torch":
                return int(sys.modules["torch"].cuda.current_stream().cuda_stream) or _DEFAULT_STREAM
        return _DEFAULT_STREAM

    def make(self, maker: str, shape: tuple[int, ...]) -> Any:
        with self.selected():
            if self.library == "cupy":
                return getattr(sys.modules["cupy"], maker)(shape)
            if self.library == "torch":
                torch = sys.modules["torch"]
                return getattr(torch, maker)(shape, dtype=torch.float64, device="cuda")
        return getattr(np, maker)(shape)


def home_of(data: Any) -> Home | None:
    """None unless `data` lies on a GPU."""
    if isinstance(data, np.ndarray) or not hasattr(data, "__dlpack_device__"):
        return None
    memory, gpu = data.__dlpack_device__()
    if memory not in (_CUDA, _CUDA_MANAGED):
        return None
    packages = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return Home(next((name for name in packages if name in ("cupy", "torch")), "other"), int(gpu))


def on_the_wrong_side(name: str) -> ValueError:
    return ValueError(
        f'{name} lies on a GPU, and this work is on the CPU: copy it to the host, or give a solver device="cuda"'
    )


class Call:
    """One call of the core. It runs on the current stream of its solver's library, or else of its first GPU array's."""

    __slots__ = ("_device", "_has_viewed", "_scope", "_stream", "_token", "home")
    _current: "ContextVar[Call | None]" = ContextVar("call", default=None)

    def __init__(self, device: str, usual_home: Home | None = None) -> None:
        self._device, self.home = str(device), usual_home
        self._has_viewed, self._stream = False, _DEFAULT_STREAM
        self._scope: _core.StreamScope | None = None

    def __enter__(self) -> "Call":
        if self.home:
            self._follow(self.home)
        self._token = self._current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._current.reset(self._token)
        self._scope = None

    def _follow(self, home: Home) -> None:
        self._stream = home.stream()
        self._scope = _core.StreamScope(self._stream)

    @property
    def device(self) -> str:
        """A plain "cuda" is the GPU that the arrays lie on."""
        return f"cuda:{self.home.gpu}" if self._device == "cuda" and self.home else self._device

    @classmethod
    def view(cls, name: str, data: Any, home: Home) -> _core.GpuArray:
        call = cls._current.get()
        if call is None or call._device == "cpu":
            raise on_the_wrong_side(name)
        if call._scope is None:
            call._follow(home)
        if not call._has_viewed:
            call.home, call._has_viewed = home, True
        with home.selected():
            return _core.GpuArray(name, data.__dlpack__(stream=call._stream))

    def answer(self, shape: tuple[int, ...], maker: Literal["empty", "zeros"] = "empty") -> tuple[Any, Any]:
        """A new array of doubles, and the same as the core takes it."""
        array = self.home.make(maker, shape) if self.home else getattr(np, maker)(shape)
        home = None if isinstance(array, np.ndarray) else self.home
        return array, array if home is None else self.view("u", array, home)
