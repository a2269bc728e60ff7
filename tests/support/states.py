"""States made by hand."""

from agentfactory.core.status.state import State


def state_with(base=None, **fields):
    """A copy of `base`, or a new state, with these fields set in whichever part has them."""
    state = (base or State()).copy()
    parts = [
        state,
        *(getattr(state, name) for name in state.__struct_fields__ if name not in ("verdict", "name")),
    ]
    for name, value in fields.items():
        [part] = [each for each in parts if name in each.__struct_fields__]
        setattr(part, name, value)
    return state
