"""The SSH options for one machine, as `ssh -G` prints them."""

import os
import pwd
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field

Values = dict[str, list[str]]


def account() -> tuple[str, str]:
    """This user's name and home. ssh goes by those, and not by $HOME."""
    try:
        entry = pwd.getpwuid(os.getuid())
    except KeyError:
        return "", ""
    return entry.pw_name, entry.pw_dir


def homes(environment: Mapping[str, str]) -> list[str]:
    """$HOME, and then the account's home if that is another folder."""
    found = [each.rstrip("/") for each in (environment.get("HOME"), account()[1]) if each]
    return found[:1] if len({os.path.realpath(each) for each in found}) == 1 else found


def parse_values(printed: str) -> Values:
    values: Values = {}
    for line in printed.split("\n"):
        name, _, value = line.partition(" ")
        if value:
            values.setdefault(name.lower(), []).append(value)
    return values


@dataclass
class Options:
    alias: str
    values: Values
    environment: Mapping[str, str]
    command: list[str] = field(default_factory=list)  # `ssh` and the flags that lead there; empty with no ssh
    version: tuple[int, ...] = ()
    changed: set[str] = field(default_factory=set)  # the options that are not at ssh's defaults

    def get(self, name: str, default: str = "") -> str:
        value = self.values.get(name, ["none"])[0]
        return default if value == "none" else value

    def is_on(self, name: str, default: str = "no") -> bool:
        return self.get(name, default) not in ("no", "false")

    @property
    def host(self) -> str:
        return self.get("hostname", self.alias)

    @property
    def port(self) -> int:
        return int(self.get("port", "22"))

    @property
    def user(self) -> str:
        return self.values["user"][0]

    @property
    def who(self) -> str:
        return f"{self.user}@{self.alias}"

    @property
    def proxy(self) -> str:
        return self.expand(self.get("proxycommand"))

    @property
    def jump(self) -> str:
        return self.expand(self.get("proxyjump"))

    @property
    def place(self) -> tuple[object, ...]:
        """Where a login ends up."""
        return self.user, self.host, self.port, self.proxy, self.jump, self.get("hostkeyalias")

    @property
    def agent(self) -> str:
        named = self.values.get("identityagent", ["SSH_AUTH_SOCK"])[0]
        if variable := re.fullmatch(r"(SSH_AUTH_SOCK)|\$(\w+)", named):
            return self.environment.get(variable[1] or variable[2], "")
        return "" if named == "none" else self._existing(named)

    @property
    def identity_files(self) -> list[str]:
        return [self._existing(each) for each in self.values.get("identityfile", []) if each != "none"]

    def known_hosts(self, name: str) -> list[str]:
        # ssh prints these on one line, with no quotes around those that hold a space.
        parts = re.split(r" (?=[/~])", self.get(name, os.devnull))
        named = [each for part in parts for each in ([part] if part[0] in "/~" else part.split())]
        return list(dict.fromkeys(path for each in named for path in self._in_each_home(each)))

    def expand(self, text: str) -> str:
        """Fills in the tokens, such as %h. One that is not known here stays."""
        user, home = account()
        tokens = {
            "%": "%",
            "d": home,
            "h": self.host,
            "i": str(os.getuid()),
            "k": self.get("hostkeyalias", self.alias),
            "L": socket.gethostname().partition(".")[0],
            "l": socket.gethostname(),
            "n": self.alias,
            "p": str(self.port),
            "r": self.user,
            "u": user,
        }
        return re.sub(r"%(.)", lambda token: tokens.get(token[1], token[0]), text)

    def _in_each_home(self, named: str) -> list[str]:
        path = re.sub(r"\$\{(\w+)\}", lambda name: self.environment.get(name[1], ""), self.expand(named))
        # ssh has put the account's home in some of its paths already.
        for prefix in ("~/", f"{account()[1].rstrip('/')}/.ssh/"):
            if path.startswith(prefix):
                rest = path.removeprefix(prefix.removesuffix(".ssh/"))
                return [f"{home}/{rest}" for home in homes(self.environment)] or [path]
        return [os.path.expanduser(path)]

    def _existing(self, named: str) -> str:
        paths = self._in_each_home(named)
        return next(filter(os.path.exists, paths), paths[0])
