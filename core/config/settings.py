"""What the config file can say, and the defaults."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from agentfactory.core.harness.schema import Duration, Regex

Socket = Annotated[str, Meta(title="socket")]
HostName = Annotated[str, Meta(title="host name")]
Url = Annotated[str, Meta(title="url")]
Size = Annotated[int, Meta(title="size")]


class Signals(Struct, kw_only=True):
    enabled: bool = True
    notify_awaiting: list[Regex] = []


class Tui(Struct, kw_only=True):
    tick: Duration = 1.0


class HostSettings(Struct, kw_only=True):
    ssh: str = ""  # the host's name in af, unless given
    ssh_config: str = ""
    socket: Socket = "af"
    data_dir: str = "~/.local/share/agentfactory"
    tmux: str = "tmux"


class Notify(Struct, kw_only=True):
    bell: bool = True
    desktop: bool = True
    command: str = ""
    url: Url = ""  # hosts post to it; it is a secret
    after: Duration = 30.0
    format: Literal["auto", "text", "slack", "discord"] = "auto"
    screen: bool = False  # a post has the screen's last lines too


class Background(Struct, kw_only=True):
    linger: Duration = 600.0  # how long the background process stays once it has nothing to do


class Logs(Struct, kw_only=True):
    cap: Size = 0  # of one session's compressed older parts; 0 keeps them all


class Repository(Struct, kw_only=True):
    copy: list[str] = []
    setup: str = ""


class Settings(Struct, kw_only=True):
    socket: Socket = "af"
    data_dir: str = "~/.local/share/agentfactory"
    tmux: str = "tmux"
    idle_threshold: Duration = 5.0
    close_timeout: Duration = 10.0
    send_delay: Duration = 0.05
    detect: bool = True
    signals: Signals = field(default_factory=Signals)
    tui: Tui = field(default_factory=Tui)
    # Kept as given, because only the keys given replace a built-in's.
    harnesses: dict[str, Annotated[dict[str, Any], Meta(title="harness")]] = {}
    hosts: dict[HostName, HostSettings] = {}
    keys: dict[str, str] = {}
    theme: Literal["dark", "light"] = "dark"
    notify: Notify = field(default_factory=Notify)
    background: Background = field(default_factory=Background)
    logs: Logs = field(default_factory=Logs)
    worktrees: dict[str, Repository] = {}
