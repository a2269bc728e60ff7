"""What git adds to an open, and how long diffs and diffstats take."""

import os
import time

from agentfactory.app.workspace.app import Workspace
from agentfactory.app.workspace.views.review import Review
from agentfactory.core.git import diffstat
from agentfactory.core.sessions import creation
from tests.bench.common import QUIET, async_milliseconds, fleet_of, milliseconds, report
from tests.support.repository import Repository
from tests.support.rig import until

FILES, LINES = 5000, 50_000


def source(count, seed=0):
    return "".join(f"def step_{n}(value): return value * {n + seed}  # scale it\n" for n in range(count))


async def run():
    async with fleet_of(0) as (sandbox, engine):
        repo = Repository.create(sandbox.work)
        repo.write({f"src/{n // 100}/{n}.py": source(20, n) for n in range(FILES)})
        repo.git("add", ".")
        repo.git("commit", "-qm", "Add sources")
        repo.write({"app.py": "an earlier change\n"})

        def open_in(folder, **options):
            return lambda: creation.open(engine, cmd=QUIET, work_dir=str(folder), **options)

        for what, action, repeats in (
            ("outside a repository", open_in("/"), 9),
            (f"in a checkout of {FILES:,} files", open_in(repo.path), 9),
            ("with a new worktree of it", open_in(repo.path, worktree=""), 3),
        ):
            report(f"Open {what}", f"{await async_milliseconds(action, repeats):.0f} ms")

        session = await open_in(repo.path)()
        await until(lambda: (sandbox.data / f"baselines/{session.id}/tree").exists())
        repo.write({f"src/0/{n}.py": source(25) for n in range(10)})
        took = await async_milliseconds(lambda: diffstat.diffstats(engine.local, [session.id]), 9)
        report("Branch and lines changed, one session there", f"{took:.0f} ms")

        repo.write({"generated.py": source(LINES), "weights.bin": os.urandom(5 << 20)})
        with open(repo.path / "checkpoint.pt", "wb") as file:
            file.truncate(20 << 30)
        took = milliseconds(lambda: sandbox.af("diff", session.id), 5)
        report(f"`af diff`: {LINES:,} lines, binary files of 5 MB and 20 GB", f"{took:.0f} ms")

        app = Workspace(engine)
        await app.prepare()
        async with app.run_test(size=(160, 48)) as pilot:
            began = time.perf_counter()
            await app.push_screen(screen := Review(app.context, session))
            await until(lambda: screen.files)
            await screen.perform("next_file")
            await pilot.pause(0)
            assert len(screen.hunks.items) > LINES
            report("The review screen: open on that diff", f"{(time.perf_counter() - began) * 1000:.0f} ms")

            def page():
                screen.do_page_down()
                return [screen.hunks.render_line(y) for y in range(screen.hunks.size.height)]

            report("The review screen: draw a new page", f"{milliseconds(page):.0f} ms")
