"""The demo's fleet, from its first agent to its last trace."""

import os
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentfactory.app.demo.harness import HARNESS, NAME
from agentfactory.core.config.settings import Settings, load_settings
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.ops import definitions, opening

_AGENTS = {
    "billing": ["SLOW 900 Fix the rounding of tax on invoices"],
    "migrate-db": ["RUN alembic upgrade head"],
    "search": ["SLOW 600 Make the search index rebuild in place"],
    "storage": ["ASK Which database should the cache use?"],
    "docs": ["SAY The API guide now covers pagination, and its three examples run in the tests."],
    "release": ["SLOW 8 Prepare the 2.4 release", "RUN git push origin v2.4.0"],
    "scratch": [],
}
_WEB = 'echo "Serving on http://127.0.0.1:8000"; while sleep 3; do echo "$(date +%T) GET /health 200"; done'
# Its stdin ends when af does, however that happens.
_JANITOR = """
cat >/dev/null
tmx kill-server
rm -f "${TMUX_TMPDIR:-/tmp}/tmux-$(id -u)/$socket"
for _ in 1 2 3 4 5 6 7 8 9 10; do
    rm -rf FOLDER && break
    sleep 0.1
done
"""


@asynccontextmanager
async def demo_fleet() -> AsyncIterator[Engine]:
    usual, _ = load_settings(skip_bad=True)
    folder = tempfile.mkdtemp(prefix="af-demo-")
    settings = Settings(
        socket=os.path.basename(folder),
        data_dir=f"{folder}/data",
        tmux=usual.tmux,
        keys=usual.keys,
        theme=usual.theme,
        harnesses={NAME: HARNESS},
    )
    engine = Engine(settings)
    engine.caller = None
    janitor = runner.compose(engine.local.host, _JANITOR.replace("FOLDER", shlex.quote(folder)))
    async with engine.local.host.feed(janitor), engine:
        await definitions.define(engine, "helper", harness=NAME, work_dir=folder)
        for name, prompts in _AGENTS.items():
            os.mkdir(f"{folder}/{name}")
            await opening.open(engine, name=name, harness=NAME, work_dir=f"{folder}/{name}", args=prompts)
        await opening.open(engine, name="web", cmd=_WEB, service=True, work_dir=folder)
        yield engine
