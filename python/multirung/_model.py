"""The weights of a cycle or a network."""

import os
from pathlib import Path
from typing import TypeAlias

from . import _core
from ._files import replace_file


class Model:
    """The weights of a multigrid cycle or of a linear network. They change a solve's speed, and never its answer.

    Args:
        source: One of `Model.names()`, or the path of a model file. By default the learned cycle.

    Raises:
        ValueError: If it is neither. For a bad file, the message names the line.
    """

    def __init__(self, source: "ModelSource | _core.Model | None" = None) -> None:
        if isinstance(source, Model):
            source = source._core
        elif isinstance(source, os.PathLike):
            source = str(Path(source).absolute())
        if not isinstance(source, _core.Model | str | None):
            raise ValueError(f"model is {source!r}: give a name, a path or a Model")
        self._core: _core.Model = source if isinstance(source, _core.Model) else _core.Model(source or "")

    @classmethod
    def parse(cls, text: str) -> "Model":
        """From the contents of a model file, which `str` gives."""
        return cls(_core.Model.parse(text))

    @staticmethod
    def names() -> list[str]:
        """Those of the shipped models, and "classical"."""
        return _core.Model.names()

    @property
    def kind(self) -> str:
        """One of "cycle", "convL" and "unetK", with the number in place of L or K."""
        return self._core.kind()

    @property
    def theta(self) -> float:
        """The share of the new correction in the unfixed bias."""
        return self._core.theta()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its file, whole or not at all."""
        replace_file(path, self._core.contents())

    def __str__(self) -> str:
        return self._core.contents().decode(errors="replace")

    def __repr__(self) -> str:
        return f"<Model {self.kind}, theta={self.theta:g}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Model.parse, (str(self),)


ModelSource: TypeAlias = str | os.PathLike[str] | Model
