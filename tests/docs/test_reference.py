"""The reference pages say what the code does. `AF_UPDATE_DOCS=1` writes the command reference anew."""

import importlib.util
import os
import re
import shlex
from pathlib import Path

import msgspec
import pytest

from agentfactory.app.cli import help, table
from agentfactory.app.cli.parser import parse
from agentfactory.core.config.reader import read_settings
from agentfactory.core.config.settings import Settings
from agentfactory.core.model.session import Session

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATED = "<!-- From here on, generated from the commands' declarations. -->\n"


def section(command):
    rows = [f"| `{help.spell(arg)}` | {arg.help} |" for arg in command.args]
    parts = [
        f"### `{help.usage(command)}`",
        f"{command.summary}. {command.details}".strip(),
        "\n".join(["| Argument | Meaning |", "|---|---|", *rows]) if rows else "",
        "\n".join(["```sh", *command.examples, "```"]),
    ]
    return "\n\n".join(filter(None, parts))


def test_the_command_reference_is_current():
    path = ROOT / "docs/commands.md"
    parts = [path.read_text().partition(GENERATED)[0] + GENERATED.rstrip()]
    for heading, modules in table.GROUPS.items():
        parts += [
            f"## {heading}",
            *(section(table.load(name)) for names in modules.values() for name in names),
        ]
    if os.environ.get("AF_UPDATE_DOCS"):
        path.write_text("\n\n".join(parts) + "\n")
    assert path.read_text() == "\n\n".join(parts) + "\n"


def test_the_session_keys_are_listed_in_order():
    assert " ".join(Session(id="", name="").to_json()) in " ".join(
        (ROOT / "docs/commands.md").read_text().split()
    )


def test_every_config_key_is_documented():
    page = (ROOT / "docs/config.md").read_text()
    for field in msgspec.inspect.type_info(Settings).fields:
        inner = getattr(field.type, "fields", ())
        for key in [f"{field.name}.{each.name}" for each in inner] or [field.name]:
            assert f"`{key}" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_commands_and_config_hold(page):
    text = page.read_text()
    assert text.startswith("# ")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for path in re.findall(r"`((?:app|core|tests)/[\w/.]+)`", text):
        assert (ROOT / path).exists(), path
    for module in re.findall(r"-m (tests[\w.]+)", text):
        assert importlib.util.find_spec(module), module
    for block in re.findall(r"```yaml\n(.*?)```", text, re.S):
        assert read_settings(block.encode(), page.name, Settings)[1] == []
    for block in re.findall(r"```sh\n(.*?)```", text, re.S):
        for line in re.findall(r"(?m)^af [^|&>$\\\n]*$", block):
            command, args = parse(shlex.split(line, comments=True)[1:])
            assert command.name != table.AGENT or args.rest[0] in ("claude", "codex", "reviewer"), line
