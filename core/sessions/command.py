"""The shell command that a recipe runs."""

import shlex
from collections.abc import Iterable
from typing import NamedTuple

from agentfactory.core.harness import template, wrapper
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.recipe import Definition, Recipe

# A model is not among them: it is listed with the session, so scripts give it as a label.
FLAGS = ("effort", "autonomous", "mcp")
WRAPPER_FILE = "wrapper"  # in the session's folder


class Command(NamedTuple):
    text: str
    account: tuple[str, ...] = ()  # assignments that the wrapper began with, and that choose the account
    script: str = ""  # what WRAPPER_FILE must hold, if the command runs it


def account_variables(harness: Harness) -> list[str]:
    return list(dict.fromkeys(["HOME", *harness.account]))


def runs_cmd(harness: Harness) -> bool:
    """Whether its template has a place for `--cmd`. For any other harness, `--cmd` is a wrapper."""
    return ".Config.cmd" in harness.command or '.Config "cmd"' in harness.command


def wrapper_of(harness: Harness, spec: Definition) -> str:
    return "" if runs_cmd(harness) else spec.config.get("cmd", "").strip()


def refuse_ignored(harness: Harness, spec: Definition, flags: Iterable[str]) -> None:
    """Refuses the first of these flags that is set and would change nothing."""
    for flag in flags:
        used = f".{flag.title()}" in harness.command or (flag == "autonomous" and harness.always_autonomous)
        if getattr(spec, flag) and not used:
            raise UsageError(f"harness {spec.harness} has no use for --{flag}; leave it out")


def refuse_misfit_wrapper(harness: Harness, spec: Definition) -> None:
    if text := wrapper_of(harness, spec):
        build(harness, Recipe(id="", spec=spec, wrapper=text), "", "")


def _render(harness: Harness, recipe: Recipe, folder: str, args: str) -> str:
    spec, source = recipe.spec, None if recipe.resumed else recipe.forked_from
    fields: template.Fields = {
        "Name": spec.name,
        "Harness": spec.harness,
        "Model": spec.model,
        "WorkDir": spec.work_dir,
        "FilesDir": f"{folder}/files",
        "Config": spec.config,
        "Env": harness.env | spec.env,
        "Args": args,
        "Effort": spec.effort,
        "Autonomous": spec.autonomous,
        "Conversation": recipe.conversation,
        "Resume": recipe.resumed,
        "Fork": source.conversation if source else "",
        "ForkFile": source.files[-1][0] if source and source.files else "",
        "Mcp": f"{folder}/bin/af" if spec.mcp else "",
    }
    try:
        text = template.render(harness.command, fields).strip()
    except template.TemplateError as error:
        raise AfError(f"harness {spec.harness}: {error}; fix its command in the config") from None
    if not text:
        raise UsageError(f"harness {spec.harness} has nothing to run; give --cmd")
    return text


def build(harness: Harness, recipe: Recipe, folder: str, args: str) -> Command:
    """`folder` is the session's, and `args` are shell words for the agent."""
    text = _render(harness, recipe, folder, args)
    tail = f" {args}" if args and ".Args" not in harness.command else ""
    if not recipe.wrapper:
        return Command(text + tail)
    account, rest = wrapper.lift(recipe.wrapper, account_variables(harness))
    path = shlex.quote(f"{folder}/{WRAPPER_FILE}")
    if not (wrapped := wrapper.wrap(harness, text, rest, path)):
        raise UsageError(
            f"--cmd replaces the program of harness {recipe.spec.harness}, but af cannot tell which word of"
            " its command that is; name it as the harness's binary in the config"
        )
    return Command(wrapped + tail, tuple(account), f'#!/bin/sh\n{rest} "$@"\n' if path in wrapped else "")
