"""Pictures of the workspace, in snapshots/. `AF_UPDATE_SNAPSHOTS=1` takes them anew."""

import os
import re
from pathlib import Path

from textual._context import visible_screen_stack

SNAPSHOTS = Path(__file__).parents[3] / "snapshots"
UPDATE = bool(os.environ.get("AF_UPDATE_SNAPSHOTS"))  # read now: the sandbox clears the environment


def svg_of(app, title="af"):
    svg = app.export_screenshot(title=title, simplify=True)
    svg = re.sub(r"terminal-\d+-", "", re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.S))
    svg = svg.replace("Fira Code, monospace", "Menlo, 'DejaVu Sans Mono', Consolas, monospace")
    return re.sub(r"(?m)[ \t]+$", "", svg)


def text_of(app):
    """The screen as the user sees it, popups included."""
    visible_screen_stack.set(app._background_screens)
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def matches(pilot, name):
    await pilot.pause()
    await pilot.pause()
    width, height = pilot.app.size
    path, svg = SNAPSHOTS / f"{name}-{width}x{height}.svg", svg_of(pilot.app)
    if UPDATE:
        SNAPSHOTS.mkdir(exist_ok=True)
        path.write_text(svg, encoding="utf-8")
    same = path.exists() and path.read_text(encoding="utf-8") == svg
    assert same, (
        f"{path.name} differs; if that is meant, run with AF_UPDATE_SNAPSHOTS=1\n{text_of(pilot.app)}"
    )
