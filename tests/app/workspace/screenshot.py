"""Takes docs/workspace.svg from the running demo: `python -m tests.app.workspace.screenshot`."""

import anyio

from agentfactory.app.demo.fleet import demo_fleet
from agentfactory.app.workspace.app import Workspace
from tests.app.workspace.picture import SNAPSHOTS, svg_of, text_of
from tests.support.rig import until


async def main():
    async with demo_fleet() as engine:
        app = Workspace(engine)
        await app.prepare()
        async with app.run_test(size=(134, 33), notifications=True) as pilot:
            await until(
                lambda: all(text in text_of(app) for text in ("--batch 1", "+3 -2", "2 blocked", "replied"))
            )
            await pilot.pause()
            (SNAPSHOTS.parent / "docs/workspace.svg").write_text(svg_of(app, "af demo"), encoding="utf-8")


if __name__ == "__main__":
    anyio.run(main)
