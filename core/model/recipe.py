"""How a session is opened."""

from typing import Any

from msgspec import Struct, field, structs


class Definition(Struct, kw_only=True):
    """A saved way to open a session. A plain command, or an agent's wrapper, is `config["cmd"]`."""

    name: str
    harness: str = ""
    model: str = ""
    work_dir: str = ""
    env: dict[str, str] = field(default_factory=dict)
    config: dict[str, str] = field(default_factory=dict)
    service: bool = False
    host: str = ""
    project: str = ""
    autonomous: bool = False
    effort: str = ""
    mcp: bool = False
    worktree: str | None = None  # the branch, or "" to have one named
    args: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        always = ("name", "harness", "model", "work_dir", "env", "config", "service")
        blank = Definition(name="")
        return {
            key: getattr(self, key)
            for key in self.__struct_fields__
            if key in always or getattr(self, key) != getattr(blank, key)
        }


class Checkout(Struct, frozen=True):
    """The git state that a session started from."""

    root: str
    base: str = ""  # the commit; the files as they were are in the host's `baselines/<id>`
    branch: str = ""
    origin: str = ""  # the user's repository, when `root` is a worktree that af made
    opened_in: str = ""  # and the folder that the user named


class Source(Struct, frozen=True):
    """The conversation that a session was forked from."""

    session: str
    conversation: str
    files: tuple[tuple[str, int], ...] = ()  # oldest first, each with its size at the time


class Recipe(Struct, kw_only=True):
    """How a session was opened. It is stored on the host as `recipe.json`."""

    format: int = 1
    id: str
    spec: Definition  # with the session's name, and every default filled in
    definition: str = ""
    command: str = ""
    wrapper: str = ""  # what runs in place of the harness's program
    log_path: str = ""
    parent: str | None = None
    conversation: str = ""  # the id offered to a harness that lets us choose it
    resumed: str = ""  # the conversation that the latest start went back to
    forked_from: Source | None = None
    checkout: Checkout | None = None

    @property
    def reusable(self) -> Definition:
        """The spec for another session like this one, which gets a worktree of its own if this has one."""
        if self.checkout and self.checkout.origin:
            return structs.replace(self.spec, work_dir=self.checkout.opened_in, worktree="")
        return self.spec
