"""A file of observed histories becomes arrays of states, or a message that says what is wrong."""

import hashlib
from functools import lru_cache
from pathlib import Path

from cabench.reading.arrays import read_arrays
from cabench.reading.files import check_file, check_unchanged, naming
from cabench.reading.layout import MAX_BYTES, Layout, Reading
from cabench.reading.pictures import PICTURE_SUFFIXES, read_picture
from cabench.reading.text import read_text

__all__ = ["Layout", "Reading", "file_digest", "read_file"]

_READERS = {".npy": read_arrays, ".npz": read_arrays} | dict.fromkeys(
    PICTURE_SUFFIXES, read_picture
)


def file_digest(path: Path) -> str:
    with naming("path", path):
        return hashlib.sha256(_content(path)).hexdigest()


@lru_cache(maxsize=4)
def read_file(path: Path, digest: str, layout: Layout) -> Reading:
    """The histories of the file that had this digest, and how they were read."""
    with naming("path", path):
        content = _content(path)
        check_unchanged(hashlib.sha256(content).hexdigest(), digest)
        reading = _READERS.get(path.suffix.lower(), read_text)(content, layout)
    for history in reading.histories:
        history.flags.writeable = False
    return reading


def _content(path: Path) -> bytes:
    check_file(path, MAX_BYTES)
    return path.read_bytes()
