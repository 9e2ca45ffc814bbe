"""The keys that say what lies past the edge of observed lattices."""

from cabench.errors import InputError, one_of, whole_number

BOUNDARIES = ("periodic", "fixed", "reflective", "open")


def checked_edge(boundary: str | None, state: int | None, states: int) -> int | None:
    """Refuse `automaton.boundary` or its state, and return that state. Either may be unset."""
    if boundary is not None:
        one_of("automaton.boundary", boundary, BOUNDARIES)
    if state is None:
        return None
    state = whole_number("automaton.boundary_state", state, 0, states - 1)
    if boundary != "fixed":
        raise InputError("automaton.boundary_state goes with automaton.boundary=fixed")
    return state
