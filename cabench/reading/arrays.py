"""Histories in NPY and NPZ files."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from cabench.errors import InputError
from cabench.reading.axes import as_histories
from cabench.reading.files import check_size
from cabench.reading.layout import MAX_BYTES, Layout, Reading

# What NumPy and zipfile raise for a file that is damaged, encrypted or of another kind.
_DAMAGE = (ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)


def read_arrays(content: bytes, layout: Layout) -> Reading:
    """Every array is one history, or a stack of them. Pickles are never loaded."""
    layout.refuse("header", "index", only_for="text files")
    layout.refuse("cell_size", only_for="pictures")
    with damage_refused():
        arrays = _unpack(content)
    if not arrays:
        raise InputError("it holds no arrays")
    return as_histories(arrays, layout)


@contextmanager
def damage_refused() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"it is damaged, or not an NPY or NPZ file ({error})") from None


def _unpack(content: bytes) -> dict[str, NDArray[Any]]:
    if not content.startswith(b"PK"):
        return {"the array": read_array("the array", content)}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        check_size("it unpacks to", sum(member.file_size for member in members), MAX_BYTES)
        names = [f"array {member.filename.removesuffix('.npy')!r}" for member in members]
        return {
            name: read_array(name, archive.read(member))
            for name, member in zip(names, members, strict=True)
        }


def read_array(name: str, content: bytes, kinds: str = "biuf") -> NDArray[Any]:
    """Look at the header first: NumPy allocates whatever it promises."""
    file = io.BytesIO(content)
    first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.kind not in kinds:
        held = "pickled objects, which are never loaded" if dtype.hasobject else f"{dtype} values"
        raise InputError(f"{name} holds {held}: save arrays of numbers, one for each history")
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise InputError(
            f"{name} doesn't have the size of its shape {shape}: "
            "the file is cut short, or several arrays were saved into it"
        )
    return npy.read_array(io.BytesIO(content), allow_pickle=False)
