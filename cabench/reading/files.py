"""What every user's file goes through before it is read: its size, its digest, and its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cabench.errors import InputError


@contextmanager
def naming(key: str, path: Path) -> Iterator[None]:
    """Begin each refusal with the key and the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"automaton.{key}={path}: {error}") from None
    except OSError as error:
        raise InputError(f"automaton.{key}={path} can't be read: {error.strerror}") from error


def check_file(path: Path, most_bytes: int) -> None:
    if not path.is_file():
        raise InputError("it must name a file that exists")
    check_size("it has", path.stat().st_size, most_bytes)


def check_unchanged(digest: str, planned: str) -> None:
    if digest != planned:
        raise InputError("it changed after the run was planned: run it again")


def check_size(subject: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(
            f"{subject} {size:,} bytes, and the limit is {most_bytes:,}: "
            "keep fewer lattices, or save them as uint8 in an NPY file"
        )
