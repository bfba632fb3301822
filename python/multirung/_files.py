"""Files appear whole or not at all."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory


def replace_file(path: str | os.PathLike[str], contents: bytes) -> None:
    target = Path(path).resolve()
    with TemporaryDirectory(dir=target.parent) as folder:
        temporary = Path(folder, target.name)
        temporary.write_bytes(contents)
        temporary.replace(target)
