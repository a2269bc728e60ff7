"""The manual's limits are the real ones, and past them comes a refusal."""

import re

import pytest

from agentfactory.app.commands.triage import MAX_SCREEN
from agentfactory.app.mcp.af_tools import MAX_LOG
from agentfactory.app.workspace.commands import command_line
from agentfactory.core.config.loader import MAX_CONFIG_BYTES
from agentfactory.core.git.changes import MAX_PATCH
from agentfactory.core.harness import template
from agentfactory.core.input.delivery import MAX_PROMPT
from agentfactory.core.logs import log_text
from agentfactory.core.model.errors import UsageError
from agentfactory.core.model.session import MAX_RESULT
from agentfactory.core.sessions import launcher, lineage, names
from tests.support.examples import DOCS
from tests.support.sandbox import eventually


def test_the_manual_has_each_limit():
    table = (DOCS / "commands.md").read_text().partition("## Limits")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)\| ([\d,]+)( MiB)?[ a-z]* \|$", table)
    assert [int(number.replace(",", "")) << (20 if mebibytes else 0) for number, mebibytes in rows] == [
        *(
            names.MAX_NAME,
            launcher.MAX_VALUE,
            MAX_PROMPT,
            MAX_RESULT,
            MAX_PATCH,
            MAX_CONFIG_BYTES,
            MAX_SCREEN,
        ),
        *(template.MAX_DEPTH, command_line.LONGEST_LINE, MAX_LOG, lineage.MAX_DEPTH, lineage.MAX_CHILDREN),
    ]


def test_past_a_limit_a_command_changes_nothing(sandbox):
    sandbox.open("cat", "--name", "w")
    (sandbox.work / "screen").write_text("x" * (MAX_SCREEN + 1))
    for words, text, says in [
        (["rename", "w", "x" * 129], "", "128"),
        (["open", "--cmd", "cat", "-e", "V=" + "x" * 120_001], "", "120,000"),
        (["send", "w", "-"], "x" * (MAX_PROMPT + 1), "4 MiB"),
        (["open", "--cmd", "cat", "--prompt", "-"], "x" * (MAX_PROMPT + 1), "4 MiB"),
        (["signal", "w", "done", "--result", "-"], "x" * (MAX_RESULT + 1), "8 MiB"),
        (["explain", "--harness", "codex", "--screen", "screen"], "", "1 MiB"),
    ]:
        assert says in sandbox.af(*words, input=text, code=2).stderr
    assert [each["name"] for each in sandbox.json("status", "--all")] == ["w"]
    assert sandbox.af("peek", "w").stdout.strip() == "" and sandbox.json("turns") == []
    sandbox.config.write_text("#" * (MAX_CONFIG_BYTES + 1))
    assert "1 MiB" in sandbox.af("status", code=4).stderr


def test_the_bar_refuses_a_line_past_its_limit():
    with pytest.raises(UsageError, match="prompt box"):
        command_line.parse("send w " + "x" * command_line.LONGEST_LINE, None, set())


async def test_a_whole_log_is_refused_past_the_limit_given(sandbox, engine):
    session = sandbox.open("seq 200000")
    eventually(lambda: (sandbox.data / "logs" / f"{session}.log").read_bytes().endswith(b"200000\r\n"))
    with pytest.raises(UsageError, match="over 1 MiB"):
        await log_text.logs(engine, session, lines=0, limit=1 << 20)
