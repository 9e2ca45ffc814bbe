"""Digests that say when a stored score is stale: of settings, of our code and of the user's."""

import ast
import hashlib
import importlib.util
import io
import json
import pickle
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from cabench.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent
_LIBRARY = Path(sysconfig.get_path("purelib"))
_SCORING_PACKAGES = ("automata", "tasks", "models", "analysis", "experiment")
_SCORING_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "optuna": "optuna",
}

_distributions = cache(metadata.packages_distributions)
# For each of the user's modules: the spec that it was imported with, and its digest at the time.
_first_seen: dict[str, tuple[ModuleSpec, str]] = {}


def digest(value: Any, length: int = 12) -> str:
    """Of a JSON-like value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


@cache
def results_version() -> str:
    """Changes with any code of ours, or version of a library, that a score passes through."""
    files = sorted(file for name in _SCORING_PACKAGES for file in (_PACKAGE / name).rglob("*.py"))
    libraries = [metadata.version(name) for name in _SCORING_LIBRARIES.values()]
    return digest([[file.read_text("utf-8") for file in files], libraries])


def describe_object(thing: object) -> tuple[str, list[str]]:
    """A digest of an object's state, and digests of the outside code that it is made of."""
    state = io.BytesIO()
    pickler = _NamingPickler(state)
    pickler.dump(thing)
    code = {version for item in pickler.code for version in _code_versions(item)}
    return digest(state.getvalue().hex()), sorted(code)


def imported_versions() -> dict[str, str]:
    """The digest of each of the user's modules that planning has met, for `check_imported`."""
    # A script's own classes travel to other processes by value.
    return {name: version for name, (_, version) in _first_seen.items() if name != "__main__"}


def check_imported(planned: Mapping[str, str]) -> None:
    """A worker or a job imports the user's files anew, and an edit mustn't pass for the plan."""
    for name, version in planned.items():
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if spec is not None and _as_imported(name, spec, Path(spec.origin)) != version:
            raise InputError(f"{spec.origin} changed while the sweep was under way")


class _NamingPickler(pickle.Pickler):
    """Writes a class or function as its name alone, and keeps a list of them."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.code: list[Any] = []

    def persistent_id(self, obj: Any) -> str | None:
        if not isinstance(obj, type | FunctionType):
            return None
        self.code.append(obj)
        return f"{obj.__module__}.{obj.__qualname__}"


def _code_versions(item: Any) -> list[str]:
    name = item.__module__
    file = getattr(sys.modules.get(name), "__file__", None)
    if _is_counted(name):
        return []
    if file is None or not Path(file).is_file() or "<" in item.__qualname__:
        # Typed into a notebook, piped into Python, or a closure: no file tells all of it.
        return [digest(cloudpickle.dumps(item).hex())]
    versions: dict[str, str] = {}
    _follow_imports(name, Path(file), versions)
    return list(versions.values())


def _is_counted(module: str) -> bool:
    top = module.partition(".")[0]
    # Hydra only wraps a `_partial_` function, which is followed through its `_target_`.
    return (
        top in ("cabench", "hydra") or top in _SCORING_LIBRARIES or top in sys.stdlib_module_names
    )


def _follow_imports(name: str, file: Path, versions: dict[str, str]) -> None:
    """Add the version of an installed package, or the text of a module and of those it imports."""
    top = name.partition(".")[0]
    if "site-packages" in file.parts or file.is_relative_to(_LIBRARY):
        versions[top] = f"{top} {_installed_version(top)}"
        return
    source = file.read_bytes()
    versions[name] = digest(source.hex())
    _check_unchanged(name, file, versions[name])
    if file.suffix in EXTENSION_SUFFIXES:
        return
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    for imported in _imports(ast.parse(source), package):
        if imported not in versions and not _is_counted(imported) and (found := _locate(imported)):
            _follow_imports(imported, found, versions)


def _installed_version(top: str) -> str:
    return " ".join(metadata.version(name) for name in _distributions().get(top, []))


def _imports(tree: ast.AST, package: str) -> list[str]:
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


def _locate(module: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None  # `from a import b` named no module b, or the import is an optional one.
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _check_unchanged(name: str, file: Path, version: str) -> None:
    """Python keeps running the code that it imported, which must not pass for the edited file."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is not None and _as_imported(name, spec, file) != version:
        raise InputError(f"{file} changed after it was imported; reload it or restart Python")


def _as_imported(name: str, spec: ModuleSpec, file: Path) -> str:
    """The digest that a module's file had when this import of it was first met."""
    if name not in _first_seen or _first_seen[name][0] is not spec:
        _first_seen[name] = (spec, digest(file.read_bytes().hex()))
    return _first_seen[name][1]
