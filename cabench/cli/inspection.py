"""`cabench inspect`: all that is known about an automaton or a record, without any learning."""

import json
import sys
from pathlib import Path
from typing import Any, Literal

from cabench.analysis.behaviour import describe_behaviour, estimate_from_histories
from cabench.analysis.inference import infer_rule
from cabench.analysis.limits import analyse
from cabench.automata import Automaton, elementary
from cabench.automata.classes import published
from cabench.automata.numbering import for_json
from cabench.automata.symmetry import family
from cabench.cli.inspection_text import automaton_text, heading, record_text
from cabench.tasks import Data, Recorded, Simulated, Source, Task


def show(
    source: Source,
    task: Task,
    data: Data,
    seed: int,
    *,
    name: str,
    format: Literal["table", "json"],
    output: Path | None,
) -> None:
    """Print the findings, and with `output` draw the source. `name` is automaton.name."""
    identity = _identify(source, name)
    if output is not None:
        # First, so that a name that won't do is refused before the analysis.
        from cabench.report.diagrams import draw

        draw(source, data, seed, title=heading(identity), output=output)
    if isinstance(source, Recorded):
        found, as_text = identity | _about_record(source), record_text
    else:
        found, as_text = identity | _about_automaton(source, task, data, seed), automaton_text
    print(json.dumps(found, indent=2, allow_nan=False) if format == "json" else as_text(found))
    if output is not None:
        print(f"Picture: {output}", file=sys.stderr)


def _identify(source: Source, name: str) -> dict[str, Any]:
    common = {"family": name, "states": source.states, "lattice": list(source.shape)}
    if isinstance(source, Recorded):
        return common | {
            "path": str(source.path),
            "sha256": source.digest,
            "histories": len(source.lengths),
            "steps": sum(source.lengths),
        }
    automaton = source.automaton
    return common | {
        "rule": for_json(automaton.rule),
        "offsets": [list(offset) for offset in automaton.offsets],
        "radius": automaton.radius,
        "boundary": automaton.boundary,
        "boundary_state": automaton.boundary_state,
        "noise": automaton.noise,
    }


def _about_automaton(source: Simulated, task: Task, data: Data, seed: int) -> dict[str, Any]:
    automaton = source.automaton
    short = automaton.table.ndim == 1 and automaton.table.size <= 512
    return {
        "table": automaton.table.tolist() if short else None,
        **_classes(automaton),
        "task": {"type": type(task).__name__, "horizon": task.horizon, "window": task.window},
        "data": {"density": data.density, "burn_in": data.burn_in},
        "seed": seed,
        **analyse(source, task, data, seed),
        "behaviour": describe_behaviour(automaton, seed),
    }


def _about_record(source: Recorded) -> dict[str, Any]:
    inference = infer_rule(source.histories, source.states)
    # A rule that only roughly fits lends the record no published class.
    named = len(inference["possible_rules"]) == 1 and inference["verdict"] in ("exact", "noisy")
    return {
        "rule": inference["rule"],
        **_classes(elementary(inference["rule"]) if named else None),
        "inference": inference,
        "behaviour": estimate_from_histories(source.histories, source.states),
    }


def _classes(automaton: Automaton | None) -> dict[str, Any]:
    keys = ("representative", "equivalent_rules", "wolfram_class", "li_packard_class")
    classes: dict[str, Any] = published(automaton) if automaton else {}
    if classes:
        classes["equivalent_rules"] = list(family(classes["representative"]))
    return dict.fromkeys(keys) | classes
