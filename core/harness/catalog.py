"""The harnesses that exist: the built-in ones, overlaid with the user's."""

import os
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec

from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.text.display import did_you_mean

PLAIN = "custom"
_BUILTIN = os.path.join(os.path.dirname(__file__), "builtin")


def builtin_names() -> list[str]:
    return sorted(file.removesuffix(".toml") for file in os.listdir(_BUILTIN) if file.endswith(".toml"))


@cache
def _builtin(name: str) -> dict[str, Any]:
    with open(os.path.join(_BUILTIN, f"{name}.toml"), "rb") as file:
        return tomllib.load(file)


def _overlay(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both else value
    return merged


class Catalog:
    """Loads a harness when it is first needed, since most commands need one or none."""

    def __init__(self, configured: dict[str, dict[str, Any]]) -> None:
        self._configured = configured
        self._builtin = builtin_names()
        self._loaded: dict[str, Harness] = {}

    def names(self) -> list[str]:
        return sorted({*self._builtin, *self._configured})

    def get(self, name: str) -> Harness:
        if name not in self._loaded:
            if name not in self.names():
                advice = did_you_mean(name, self.names()) or f"choose one of {', '.join(self.names())}"
                raise AfError(f"unknown harness {name!r}; {advice}")
            data = _overlay(_builtin(name) if name in self._builtin else {}, self._configured.get(name, {}))
            if "detect" not in data:
                data["detect"] = _builtin(PLAIN)["detect"]
            elif not data["detect"].keys() & {"rules", "composer"}:
                # Regexes alone cannot tell a menu from a prompt, and Enter would answer a menu.
                data["detect"] = data["detect"] | {"rules": _builtin(PLAIN)["detect"]["rules"]}
            self._loaded[name] = msgspec.convert(data, Harness)
        return self._loaded[name]

    def name_for(self, word: str) -> str:
        """A harness's name, given that or its program's, as `claude` for `claude-code`."""
        if word in self.names():
            return word
        return next((name for name in self.names() if self.get(name).binary == word != ""), word)

    def for_session(self, name: str) -> Harness:
        """A session can outlive its harness's entry in the config; the general rules then apply."""
        return self.get(name if name in self._builtin or name in self._configured else PLAIN)

    def has_own_hooks(self, name: str) -> bool:
        """Hooks from the config may run `$AF_HOOK` as a program. The built-in ones run it with `sh`."""
        return any(rule.get("event") != "title" for rule in self._configured.get(name, {}).get("events", ()))

    def binary(self, name: str) -> str:
        """The program that a harness starts, where that can be told without running it."""
        harness = self.get(name)
        if harness.binary and "command" not in self._configured.get(name, {}):
            return harness.binary
        first = next(iter(harness.command.partition("{{")[0].split()), "")
        return first if all(char.isalnum() or char in "-_./+" for char in first) else ""

    def started_by(self, word: str, others: Iterable[str] = ()) -> str:
        """The harness whose program, or name, is this word. `others` are what else it may be a slip for."""
        for name in [each for each in self.names() if self.get(each).binary == word] or self.names():
            if self.binary(name) and word in (self.get(name).binary, self.binary(name), name):
                return name
        advice = did_you_mean(word, [*others, *self.words()]) or "see af --help"
        raise UsageError(f"{word!r} is not a command, a definition or an agent; {advice}")

    def words(self) -> list[str]:
        """All that names an agent."""
        return [
            word for name in self.names() for word in (self.get(name).binary, name) if word and name != PLAIN
        ]

    def markers(self) -> set[str]:
        return {marker for name in self.names() for marker in self.get(name).markers}
