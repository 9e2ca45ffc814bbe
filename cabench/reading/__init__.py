"""A file of observed histories becomes arrays of states, or a message that says what is wrong."""

from functools import lru_cache
from pathlib import Path

from cabench.reading.arrays import read_arrays
from cabench.reading.files import checked_digest, naming
from cabench.reading.layout import MAX_BYTES, Layout, Reading
from cabench.reading.pictures import PICTURE_SUFFIXES, read_picture
from cabench.reading.text import read_text

__all__ = ["Layout", "Reading", "file_digest", "read_file"]

_READERS = {".npy": read_arrays, ".npz": read_arrays} | dict.fromkeys(
    PICTURE_SUFFIXES, read_picture
)


def file_digest(path: Path) -> str:
    with naming("path", path):
        return checked_digest(path, MAX_BYTES)


@lru_cache(maxsize=4)
def read_file(path: Path, digest: str, layout: Layout) -> Reading:
    """The histories of the file that had this digest, and how they were read."""
    with naming("path", path):
        checked_digest(path, MAX_BYTES, planned=digest)
        reading = _READERS.get(path.suffix.lower(), read_text)(path.read_bytes(), layout)
    for history in reading.histories:
        history.flags.writeable = False
    return reading
