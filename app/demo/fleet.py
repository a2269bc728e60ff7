"""Sets up the demo's fleet, and removes all of it afterwards."""

import os
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec

from agentfactory.app.demo.harness import HARNESS, NAME
from agentfactory.app.demo.scenes import FILES, SCENES, Edit, Scene
from agentfactory.app.demo.transcript import conversation_rules
from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.sessions import creation, definitions, projects

_ACTOR = shlex.join([sys.executable, "-P", "-m", "agentfactory.app.demo.actor"])
_HERE = os.path.dirname(__file__)
_WEB = r"""printf '\033]2;Serving the shop\007'; while echo "$(date +%T) GET /health 200"; do sleep 3; done"""
_TRAINING = r"""printf '\033]2;Training the ranker\007'; echo 'Training the ranker on 1.2M orders'
for step in '1/8  loss 0.693  ndcg 0.41' '2/8  loss 0.512  ndcg 0.58' '3/8  loss 0.447  ndcg 0.63'; do
    sleep 1; echo "epoch $step"
done
echo 'Saved checkpoints/epoch-3.pt'
printf '\033[31m%s\033[0m\n' 'OutOfMemoryError: tried to allocate 2.50 GiB, with 1.12 GiB free'; exit 1"""


async def _lay_out(engine: Engine, folder: Path, scene: Scene) -> None:
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    branch = f"af/{scene.name}" if any(isinstance(step, Edit) for step in scene.steps) else "main"
    await runner.run(engine.local.host, f"{_HERE}/repository", folder=str(folder), branch=branch)


async def populate(engine: Engine, folder: str) -> None:
    await gather(lambda scene: _lay_out(engine, Path(folder, scene.name), scene), SCENES)
    for project in dict.fromkeys(scene.project for scene in SCENES):
        await projects.create_project(engine, project, work_dir=folder)
    await projects.switch_project(engine, SCENES[0].project)
    await definitions.define(engine, "helper", harness=NAME, work_dir=folder)
    ids: dict[str, str] = {}
    user = engine.caller
    for scene in SCENES:
        engine.caller = user._replace(session=ids.get(scene.parent))
        opened = await creation.open(
            engine,
            name=scene.name,
            harness=NAME,
            args=[scene.prompt],
            project=scene.project,
            work_dir=f"{folder}/{scene.name}",
        )
        ids[scene.name] = opened.id
    engine.caller = user
    project = SCENES[-1].project
    await creation.open(engine, name="web", cmd=_WEB, service=True, work_dir=folder, project=project)
    await creation.open(engine, name="train", cmd=_TRAINING, work_dir=folder, project=project)


def demo_harness(folder: str) -> dict[str, Any]:
    arguments = HARNESS["command"][HARNESS["command"].index(" {{") :]
    return HARNESS | {
        "command": _ACTOR + arguments,
        "env": {"AF_DEMO_FOLDER": folder},
        "conversation": conversation_rules(folder),
    }


@asynccontextmanager
async def demo_fleet() -> AsyncIterator[Engine]:
    usual, _ = load_settings(skip_bad=True)
    folder = os.path.realpath(tempfile.mkdtemp(prefix="af-demo-"))
    config = {
        "tmux": usual.tmux,
        "keys": usual.keys,
        "theme": usual.theme,
        "notify": {"bell": usual.notify.bell, "desktop": usual.notify.desktop},
        "background": {"linger": "1s"},
        "harnesses": {NAME: demo_harness(folder)},
    }
    Path(folder, "config.yaml").write_bytes(msgspec.json.encode(config))
    # These are set in the environment, so that what the demo starts, and commands such as `:host add`, stay
    # inside the demo too.
    os.environ.update(
        AF_CONFIG=f"{folder}/config.yaml", AF_SOCKET=os.path.basename(folder), AF_DATA_DIR=f"{folder}/data"
    )
    engine = Engine(load_settings()[0], caller=Caller.of(os.environ)._replace(session=None))
    janitor = runner.compose(engine.local.host, f"{_HERE}/clean_up", folder=folder)
    async with engine.local.host.feed(janitor), engine:
        await populate(engine, folder)
        yield engine
