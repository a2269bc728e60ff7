"""Saved ways to open a session."""

import os
from typing import TypedDict, Unpack

import msgspec

from agentfactory.core.config.shared_disks import common_folder
from agentfactory.core.config.values import parse_variable
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.project_store import require_project
from agentfactory.core.harness.catalog import PLAIN, Catalog
from agentfactory.core.model.errors import NotFoundError, UsageError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.sessions import command
from agentfactory.core.sessions.names import check_name
from agentfactory.core.store.documents import Documents
from agentfactory.core.text.display import did_you_mean


class Options(TypedDict, total=False):
    """What `open` and `define` can set. None means not given; `env` and `config` add to what is there."""

    harness: str | None
    model: str | None
    work_dir: str | None
    env: dict[str, str] | None
    config: dict[str, str] | None
    cmd: str | None
    service: bool | None
    host: str | None
    project: str | None
    autonomous: bool | None
    effort: str | None
    mcp: bool | None
    worktree: str | None
    args: list[str] | None


def _keeps_cmd(catalog: Catalog, base: Definition, harness: str) -> bool:
    """A wrapper suits one harness only, and a plain command must not become one when the harness changes."""
    return harness == base.harness or (
        command.runs_cmd(catalog.for_session(base.harness)) and command.runs_cmd(catalog.get(harness))
    )


def overlay(catalog: Catalog, base: Definition, options: Options) -> Definition:
    """Refuses an option that the harness would ignore. One that `base` already holds is let through."""
    given = {key: value for key, value in options.items() if value is not None}
    if unknown := given.keys() - Options.__annotations__.keys():
        raise UsageError(f"unknown option {', '.join(sorted(unknown))}")
    named = catalog.name_for(options.get("harness") or base.harness)
    given["env"] = base.env | (options.get("env") or {})
    config, cmd = dict(base.config), given.pop("cmd", None)
    if cmd == "" or not _keeps_cmd(catalog, base, named):
        config.pop("cmd", None)
    given["config"] = config | (options.get("config") or {}) | ({"cmd": str(cmd)} if cmd else {})
    given["harness"] = named or (PLAIN if cmd else "")
    try:
        spec = msgspec.convert(msgspec.structs.asdict(base) | given, Definition)
        for name in spec.env:
            parse_variable(name)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if spec.harness:
        harness = catalog.get(spec.harness)
        command.refuse_ignored(harness, spec, (flag for flag in command.FLAGS if flag in given))
        command.refuse_misfit_wrapper(harness, spec)
    return spec


async def _store(engine: Engine) -> Documents[Definition]:
    store = Documents(engine.database, "definition", Definition)
    go_database = os.path.join(common_folder(engine.settings.data_dir), "agentfactory.db")
    if os.path.exists(go_database):
        from agentfactory.core.store.go_import import import_definitions

        await import_definitions(engine.database, go_database)
    return store


async def defs(engine: Engine) -> list[Definition]:
    """All definitions, by name."""
    return await (await _store(engine)).all()


async def definition(engine: Engine, name: str) -> Definition:
    if found := await (await _store(engine)).get(name):
        return found
    advice = did_you_mean(name, [each.name for each in await defs(engine)]) or "af defs lists them"
    raise NotFoundError(f"no definition {name!r}; {advice}")


async def definition_or_agent(engine: Engine, word: str) -> Definition:
    """A saved definition, or else one with no name for the agent of that name."""
    if found := await (await _store(engine)).get(word):
        return found
    if word in engine.catalog.words():
        return Definition(name="", harness=engine.catalog.name_for(word))
    advice = did_you_mean(word, [*(each.name for each in await defs(engine)), *engine.catalog.words()])
    raise NotFoundError(f"no definition {word!r}; {advice or 'af defs lists them'}")


async def define(
    engine: Engine, name: str, *, source: str | None = None, **options: Unpack[Options]
) -> Definition:
    """Creates a definition, or changes the fields given. `source` is a session whose recipe is copied first."""
    check_name(name)
    if project := options.get("project"):
        await require_project(engine, project)
    copied = None
    if source:
        recipe = (await find(engine, source, stale_ok=True)).recipe
        env = {key: value for key, value in recipe.spec.env.items() if not key.startswith("AF_")}
        copied = msgspec.structs.replace(recipe.reusable, name=name, env=env)

    def change(stored: Definition | None) -> Definition:
        spec = overlay(engine.catalog, copied or stored or Definition(name=name), options)
        if not spec.harness:
            raise UsageError(f"{name} needs a harness; give --harness, --cmd or --from")
        host = engine.on_host(spec.host).host
        spec.work_dir = spec.work_dir and host.path_to_store(spec.work_dir)
        return spec

    return await (await _store(engine)).update(name, change)


async def rm_def(engine: Engine, name: str) -> None:
    """Removes a definition. Sessions opened from it go on."""
    if not await (await _store(engine)).remove(name):
        raise NotFoundError(f"no definition {name!r}; af defs lists them")
