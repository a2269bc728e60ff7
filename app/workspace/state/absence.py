"""When the user was last away from the workspace. No I/O."""

from agentfactory.app.workspace.state.saved import Layout

_LEAST_ABSENCE = 600.0  # seconds
_STEP = 60.0  # the time of presence is stored, so it moves on only this often


def note_presence(layout: Layout, now: float) -> bool:
    """Called while the workspace has the user's attention. True if they have just come back."""
    gap = now - layout.present_at
    has_returned = bool(layout.present_at) and gap >= _LEAST_ABSENCE
    if has_returned:
        layout.left_at = layout.present_at
    if abs(gap) >= _STEP:
        layout.present_at = now
    return has_returned
