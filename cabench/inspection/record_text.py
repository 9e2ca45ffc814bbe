"""What `inspect` found in a record, in words."""

import json
import shlex
from collections import defaultdict

from cabench.display import NO_BREAK, Rows, TitledRows
from cabench.inspection.automaton_text import (
    behaviour_sections,
    heading,
    published_rows,
    table_text,
)
from cabench.inspection.phrases import Found, boundary_text, lattice_text, offsets_text
from cabench.reporting.wording import count, listing

_MOST_COUNTED = 32
_MOST_GROUPED = 256
_LONGEST_RULE = 60
_VERDICTS = {
    "exact": "the rule explains every transition",
    "noisy": "the rule explains the record up to evenly spread noise",
    "asynchronous": "the rule explains the record if its cells are updated at random times",
    "probabilistic": "each entry has chances of its own, and no other cause was found",
    "approximate": "the rule is approximate, as when cells are misread or rules vary: its "
    "mistakes depend on {clue}",
    "too_little_data": "too little data: what follows is a guess, and other rules may fit as well",
    "no_rule": "no neighbourhood that was searched predicts better than the commonest state",
}
_ORDERS = {
    "left_to_right": "cells are updated one at a time, in place, from left to right",
    "random": "cells are updated one at a time, in place, in a random order",
}


def record_sections(found: Found) -> tuple[TitledRows, ...]:
    inference = found["inference"]
    rule = [*rule_rows(inference, found["given_boundary"]), *published_rows(found)]
    return (
        (heading(found), _record(found)),
        ("Inferred rule", [*rule, *_evidence(inference)]),
        _entries(inference),
        *behaviour_sections(found["behaviour"]),
    )


def rule_rows(found: Found, given_boundary: str | None) -> Rows:
    """The rule in a few lines, from the keys of `inference.summarise`."""
    yield "verdict", _VERDICTS[found["verdict"]].format(clue=found["clue"])
    searched = f"searched up to radius {found['searched_radius']}"
    yield "neighbourhood", f"{offsets_text(found['neighbourhood']) or 'no cell'} ({searched})"
    second = "second-order " * found["second_order"]
    if found["rule"] is not None and len(str(found["rule"])) <= _LONGEST_RULE:
        yield "rule", f"{second}{found['rule']} ({found['family']})"
    elif found["possible_rules"]:
        yield "rule", f"any of the {second}elementary rules {listing(found['possible_rules'], 16)}"
    if found["open_entries"] and found["family"] != "elementary":
        yield "left open", listing(found["open_entries"], 16)
    if second:
        yield "second order", "the next state is the output minus the state one step earlier"
    if found["order"] in _ORDERS:
        yield "order", _ORDERS[found["order"]]
    if interval := found["update_rate_interval"]:
        yield "update rate", _with_interval(found["update_rate"], interval)
    if found["noise"] and found["verdict"] != "approximate":
        yield "noise", f"{found['noise']:.3g}"
    if found["boundaries"] is not None:
        yield "boundary", _boundary(found, given_boundary)


def unlike_training(found: Found) -> list[str]:
    """What sets a record's rule apart from those that the class estimator was trained on."""
    verdict, is_plain = found["verdict"], found["order"] == "synchronous"
    closed = [each["boundary"] for each in found["boundaries"] or ()]
    differences = {
        "no rule that is known to fit": verdict in ("no_rule", "too_little_data", "approximate"),
        "noise": verdict == "noisy",
        "a random rule": verdict == "probabilistic",
        "asynchronous updates": verdict == "asynchronous" or not is_plain,
        "a second-order rule": found["second_order"],
        "a wider neighbourhood": found["radius"] > 1,
        "edges that don't join": found["boundaries"] is not None and "periodic" not in closed,
    }
    return [name for name, holds in differences.items() if holds]


def _record(found: Found) -> Rows:
    histories = "1 history" if found["histories"] == 1 else f"{found['histories']:,} histories"
    yield "lattice", lattice_text(found)
    yield "length", f"{found['steps']:,} steps in {histories}"
    if copies := found["copies"]:
        yield "copies", f"{copies:,} of the histories nearly repeat another, and are left out"
    for note in found["notes"]:
        yield "read as", note


def _boundary(found: Found, given: str | None) -> str:
    fitting = found["boundaries"]
    if given and not fitting:
        return f"{given} (given)"
    if given:
        (edges,) = fitting
        wrong = f"{edges['disagreements']:,} of {count(edges['transitions'], 'transition')}"
        return f"{boundary_text(edges)} (given); the rule is wrong in {wrong} along the edge"
    if not fitting:
        return "none fits: the record may be cut from a larger lattice"
    names = " or ".join(map(boundary_text, fitting))
    if found["boundary"] != "open":
        return names
    return f"the record can't tell: {names} would fit, as would a cut from a larger lattice"


def _evidence(found: Found) -> Rows:
    if found["verdict"] == "no_rule":
        return
    if 1 < len(found["table"]) <= _MOST_COUNTED and found["verdict"] != "probabilistic":
        yield "table", table_text(found["table"])
    for key in ("never_observed", "uncertain"):
        if missing := found[f"{key}_count"]:
            shown = _labels(found[key][:12]) + (" ..." if missing > 12 else "")
            yield key.replace("_", " "), f"{missing:,} of {found['entries']:,} entries: {shown}"
        elif key == "never_observed":
            yield "never observed", "no entry"
    counted = f"{found['transitions']:,} transitions"
    if found["order"] == "random":
        counted += " whose pattern doesn't depend on the order"
    yield "disagreement", f"{100 * found['disagreement']:.3g}% of {counted}"
    check = found["held_out"]
    if check["transitions"]:
        tried = count(check["transitions"], "distinct transition")
        unfamiliar = f", and had no entry for {check['unfamiliar']:,}" * (check["unfamiliar"] > 0)
        yield "held out", f"chosen without {tried}, it got {check['wrong']:,} wrong{unfamiliar}"
    else:
        yield "held out", "no transition was left to check it on"
    if found["settings"] and len(str(found["rule"])) <= _LONGEST_RULE:
        keys = (f"automaton.{key}={_typed(value)}" for key, value in found["settings"].items())
        yield "to simulate it", " ".join([f"automaton={found['family']}", *map(shlex.quote, keys)])


def _entries(found: Found) -> tuple[str, list[tuple[str, str]]]:
    """Each entry with its count and its chances, or the entries by output if they are many."""
    entries = found["counts"] if found["neighbourhood"] else []
    if len(entries) <= _MOST_COUNTED:
        width = max((len(f"{each['count']:,}") for each in entries), default=0)
        rows = [
            (
                each["entry"],
                f"{each['count']:{width},}".replace(" ", NO_BREAK) + f"  {_outcomes(each)}",
            )
            for each in entries
        ]
        return "Entries: how often each was seen, and its outputs' chances (95% interval)", rows
    title = "Entries by their likeliest output (--format json has their counts and chances)"
    if len(entries) > _MOST_GROUPED:
        return title, [("-", f"The {len(entries):,} entries are too many to list here.")]
    by_output = defaultdict(list)
    for each in entries:
        by_output[each["output"]].append(each["entry"])
    return title, [(f"gives {output}", _labels(by_output[output])) for output in sorted(by_output)]


def _outcomes(entry: Found) -> str:
    chances, intervals = entry["probabilities"], entry["intervals"]
    if max(chances) == 1:
        return f"always {chances.index(1)}"
    shown = [1] if len(chances) == 2 else [state for state, each in enumerate(chances) if each]
    parts = (f"{state}: {_with_interval(chances[state], intervals[state])}" for state in shown)
    return "  ".join(part.replace(" ", NO_BREAK) for part in parts)


def _with_interval(chance: float, interval: list[float]) -> str:
    return f"{chance:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def _labels(labels: list[str]) -> str:
    tied = [label.replace(" ", NO_BREAK) for label in labels]
    return (" " if tied == labels else "; ").join(tied)


def _typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
