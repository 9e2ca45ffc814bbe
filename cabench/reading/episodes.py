"""Files of episodes: JSON lines in the 1dCA format, and NPY or NPZ with an array of frames."""

import hashlib
import io
import json
import re
import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cabench.automata.cells import Cells
from cabench.errors import InputError
from cabench.reading.arrays import damage_refused, read_array
from cabench.reading.files import check_file, check_size, check_unchanged
from cabench.reading.layout import Layout
from cabench.reading.states import OR_THRESHOLD, as_states

MAX_BYTES = 2_000_000_000
"""Of a file, and of its frames unpacked. The 1dCA training set, of 950,000 lines, takes a third."""

_CHECKED_EPISODES = 256
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True, eq=False)
class EpisodeFile:
    frames: Cells
    """Shaped (episodes, time, *lattice)."""
    rules: NDArray[np.bytes_] | None
    """Each episode's rule as the file spells it, if it does."""


def episodes_digest(path: Path) -> str:
    check_file(path, MAX_BYTES)
    if path.suffix.lower() not in (*_JSON_SUFFIXES, ".npy", ".npz"):
        raise InputError("a file of episodes must end in .jsonl, .npy or .npz")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=2)
def read_episodes(path: Path, digest: str, states: int | None) -> EpisodeFile:
    """The episodes of the file that had this digest."""
    check_unchanged(episodes_digest(path), digest)
    lines = None
    if path.suffix.lower() in _JSON_SUFFIXES:
        numbers, rules, lines = _read_lines(path)
    else:
        with damage_refused():
            numbers, rules = _read_arrays(path)
    steps = numbers.shape[1]
    if steps < 3:
        raise InputError(f"an episode needs at least 3 lattices, and these have {steps}")

    def place(row: int, cell: int) -> str:
        episode, time = divmod(row, steps)
        return (
            f"{f'line {lines[episode]}' if lines else f'episode {episode}'}, t={time}, cell {cell}"
        )

    rows = numbers.reshape(len(numbers) * steps, -1)
    try:
        (cells,) = as_states(rows, Layout(states=states), place).histories
    except InputError as error:
        raise InputError(str(error).removesuffix(f"; {OR_THRESHOLD}")) from None
    cells.flags.writeable = False
    return EpisodeFile(cells.reshape(numbers.shape), rules)


def _read_lines(path: Path) -> tuple[Cells, NDArray[np.bytes_] | None, list[int]]:
    """The frames, the rules, and the number of each episode's line."""
    digits, lines = bytearray(), []
    rules: list[object] = []
    shape: tuple[int, int] | None = None
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                frames, rule = _episode(line)
                shape = shape or (len(frames), len(frames[0]))
                digits += _digits(frames, shape)
                if rules and (rule is None) != (rules[0] is None):
                    raise InputError('either every line has a "rule", or none has')
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
            rules.append(rule)
            lines.append(number)
    if shape is None:
        raise InputError("it holds no episodes")
    cells = np.frombuffer(digits, np.uint8).reshape(-1, *shape) - ord("0")
    spelled = None if rules[0] is None else np.array(list(map(_spell, rules)))
    return cells, spelled, lines


def _episode(line: bytes) -> tuple[list[str], object]:
    try:
        episode = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text: save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large a value")
        raise InputError(f"it is no JSON ({cause}); each line holds one whole episode") from None
    if not isinstance(episode, dict) or "t=0" not in episode:
        raise InputError('each line must be one JSON object, with the keys "t=0", "t=1" and so on')
    count = sum(key.startswith("t=") for key in episode)
    try:
        frames = [episode[key] for key in _keys(count)]
    except KeyError as error:
        raise InputError(f'it has {count} lattices, but no "{error.args[0]}"') from None
    if set(map(type, frames)) != {str}:
        time = next(at for at, frame in enumerate(frames) if not isinstance(frame, str))
        raise InputError(f'"t={time}" must be a string of digits in quotes, such as "0110"')
    return frames, episode.get("rule")


@lru_cache(maxsize=8)
def _keys(count: int) -> list[str]:
    return [f"t={time}" for time in range(count)]


def _digits(frames: list[str], shape: tuple[int, int]) -> bytes:
    steps, width = shape
    if len(frames) != steps:
        raise InputError(f"it has {len(frames)} lattices, and the first episode has {steps}")
    text = "".join(frames).encode(errors="replace")
    if set(map(len, frames)) == {width} and text.isdigit():
        return text
    for time, frame in enumerate(frames):
        if other := re.search("[^0-9]", frame):
            raise InputError(f'"t={time}" holds {other[0]!r}, and a cell is one digit')
        if len(frame) != width:
            raise InputError(
                f'"t={time}" has {len(frame)} cells, and the first lattice has {width}'
            )
    raise InputError("its lattices have no cells")


def _read_arrays(path: Path) -> tuple[NDArray[Any], NDArray[np.bytes_] | None]:
    """Of an archive, only `frames` and `rules` are unpacked."""
    content, rules = path.read_bytes(), None
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
            if "frames" not in members:
                raise InputError(f"it has no array named frames, only: {', '.join(members)}")
            for name in {"frames", "rules"} & set(members):
                check_size(f"its array {name} unpacks to", members[name].file_size, MAX_BYTES)
            content = archive.read(members["frames"])
            if "rules" in members:
                rules = read_array("array 'rules'", archive.read(members["rules"]), "biufSU")
    frames = read_array("the frames", content)
    # An axis of size 1 is a channel.
    lattice = tuple(size for size in frames.shape[2:] if size != 1)
    if not lattice or not frames.size:
        raise InputError(
            f"the frames have the shape {frames.shape}, but must be (episodes, time, *lattice); "
            "one history goes with automaton=recorded"
        )
    for axis in range(2, frames.ndim) if len(lattice) > 1 else ():
        if frames.shape[axis] > 1 and _is_one_hot(frames, axis):
            raise InputError(
                f"axis {axis} of the frames is one-hot, and would be taken for a side of the "
                f"lattice: save frames.argmax(axis={axis})"
            )
    if rules is not None and (rules.shape[:1] != frames.shape[:1] or not rules.size):
        raise InputError(f"it has {len(frames)} episodes, but rules of the shape {rules.shape}")
    return frames.reshape(*frames.shape[:2], *lattice), None if rules is None else _spelled(rules)


def _is_one_hot(frames: NDArray[Any], axis: int) -> bool:
    return bool((np.count_nonzero(frames[:_CHECKED_EPISODES], axis=axis) == 1).all())


def _spelled(rules: NDArray[Any]) -> NDArray[np.bytes_]:
    """Each episode's rule as text, whatever the array's type. A table is its digits."""
    values = rules.reshape(len(rules), -1)
    if values.shape[1] > 1 and values.dtype.kind in "biuf" and np.isin(values, range(10)).all():
        digits = np.ascontiguousarray(values + ord("0"), np.uint8)
        return digits.view(f"S{values.shape[1]}").ravel()
    return np.array(list(map(_spell, values.tolist())))


def _spell(rule: object) -> bytes:
    """A rule as text: 30, 30.0 and "30" are alike, and so are [0, 1, 1] and "011"."""
    if isinstance(rule, list):
        parts = list(map(_spell, rule))
        return (b"" if set(map(len, parts)) == {1} else b" ").join(parts)
    if isinstance(rule, bool) or (isinstance(rule, float) and rule.is_integer()):
        rule = int(rule)
    return rule if isinstance(rule, bytes) else str(rule).encode(errors="backslashreplace")
