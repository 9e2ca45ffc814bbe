"""The keys that say what lies past the edge of observed lattices."""

from cabench.errors import InputError, one_of, whole_number

BOUNDARIES = ("periodic", "fixed", "reflective", "open")


def checked_boundary(boundary: str | None) -> str:
    return one_of("automaton.boundary", boundary, BOUNDARIES)


def checked_boundary_state(state: int | None, boundary: str | None, states: int) -> int | None:
    """Return `automaton.boundary_state`, which may be unset, or refuse it."""
    if state is None:
        return None
    state = whole_number("automaton.boundary_state", state, 0, states - 1)
    if boundary != "fixed":
        raise InputError("automaton.boundary_state goes with automaton.boundary=fixed")
    return state
