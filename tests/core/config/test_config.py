import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.config.loader import load_settings
from agentfactory.core.config.reader import read_settings
from agentfactory.core.config.settings import Settings
from agentfactory.core.config.shared_disks import filesystem_of, own_folder
from agentfactory.core.config.values import parse_regex
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.model.errors import SetupError
from agentfactory.core.text.durations import parse_duration

CLEAN = """\
idle_threshold: 1m30s
detect: false
signals:
  enabled: true
harnesses:
  mine:
    command: mine {{.Model}}
    env:
      ANSWER: "no"
      VERSION: "1.10"
"""


def read(text):
    return read_settings(text if isinstance(text, bytes) else text.encode(), "config.yaml", Settings)


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("false", "no").replace("true", "Yes"),
        CLEAN.replace('"', ""),
        f"---\n# comment\n{CLEAN}tui:\nhosts:\nlogs: {{}}\ntheme:\n",
    ],
    ids=["bom", "crlf", "utf-16", "yes-no", "unquoted", "empty-sections"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(variant):
    settings, warnings = read(variant)
    assert (settings, warnings) == read(CLEAN)
    assert (settings.idle_threshold, settings.detect) == (90, False)
    assert settings.harnesses["mine"]["env"] == {"ANSWER": "no", "VERSION": "1.10"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("\nsend_delay: 50", "config.yaml:2: send_delay: '50' is not a duration"),
        ("tui:\n  tick: [1s]", "config.yaml:2: tui.tick: expected one value"),
        ("tui:\n\ttick: 1s", "config.yaml:2: not valid YAML: a tab"),
        ("socket:\xa0af\ndetect: true", "config.yaml:1: not valid YAML: it has a no-break space"),
        ("tui:\n\xa0\xa0tick: 1s", "it has a no-break space"),
        ("```yaml\ndetect: true\n```", "remove the ``` lines"),
        ("socket:af", "a space after each colon"),
        ("socket: a/b", "socket: 'a/b' is not a socket name"),
        ("detect: true\ndetect: false", "config.yaml:2: detect: given twice"),
        (
            "signals:\n  notify_awaiting: ['(']",
            "config.yaml:2: signals.notify_awaiting: '(' is not a valid regex",
        ),
        ("harnesses:\n  x:\n    command: '{{.Nope}}'", "config.yaml:3: harnesses.x.command: no field .Nope"),
        (
            "harnesses:\n  x:\n    quit_keys: [q]",
            "harnesses.x: a harness that is not built in needs a command",
        ),
        ("harnesses:\n  codex:\n    files: {../x: y}", "must be a plain path"),
        (b"socket: caf\xe9\n", "save it as UTF-8"),
    ],
)
def test_a_bad_value_is_named_with_its_line(text, complaint):
    with pytest.raises(SetupError, match=re.escape(complaint)):
        read(text)


def test_anchors_and_merges_work():
    settings, _ = read(
        "harnesses:\n  a: &base {command: one, quit_keys: [q]}\n  b: {<<: *base, command: two}"
    )
    assert settings.harnesses["b"] == {"command": "two", "quit_keys": ["q"]}


def test_keys_under_a_built_ins_name_replace_only_themselves():
    settings, _ = read("harnesses:\n  claude-code:\n    quit_keys: [/bye]\n    detect: {working: [busy]}")
    mine, builtin = Catalog(settings.harnesses).get("claude-code"), Catalog({}).get("claude-code")
    assert (mine.quit_keys, mine.detect.working) == (["/bye"], ["busy"])
    assert (mine.command, mine.events) == (builtin.command, builtin.events)


def test_flag_then_variable_then_file_then_default(sandbox, monkeypatch):
    sandbox.config.write_text("socket: file\nsend_delay: 1s\nclose_timeout: 2s\n")
    monkeypatch.setenv("AF_SEND_DELAY", "3s")
    monkeypatch.setenv("AF_SIGNALS", "0")
    settings, _ = load_settings(socket="flag")
    assert (settings.socket, settings.send_delay, settings.close_timeout, settings.idle_threshold) == (
        "flag",
        3,
        2,
        5,
    )
    assert settings.signals.enabled is False
    sandbox.config.write_text("socket: file\nsend_delay: 1s\nclose_timeout: 4s\n")
    assert load_settings()[0].close_timeout == 4


def test_gos_regex_syntax():
    assert re.fullmatch(parse_regex(r"[[:digit:]]+\x{276F}(?<x>a)\Q.*\E\\z\z"), "12❯a.*\\z")


@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 9999))
def test_durations_add_up(hours, minutes, millis):
    assert parse_duration(f"{hours}h{minutes}m{millis}ms") == pytest.approx(
        hours * 3600 + minutes * 60 + millis / 1000
    )


WORDS = [
    "harnesses:",
    "codex:",
    "detect:",
    "rules:",
    "hosts:",
    "socket:",
    "- ",
    "\n  ",
    "&a ",
    "*a",
    "<<: ",
    "!!int ",
    *"\n []{}x'",
]


@given(st.one_of(st.binary(), st.lists(st.sampled_from(WORDS)).map("".join)))
def test_any_file_is_read_or_refused_clearly(text):
    with contextlib.suppress(SetupError):
        assert isinstance(read(text)[0], Settings)


def test_a_data_folder_on_a_network_disk_is_this_machines_own(tmp_path):
    (tmp_path / "mounts").write_text("/dev/a / ext4 rw 0 0\nnas:/x /big\\040home nfs4 rw 0 0\n")
    kinds = [filesystem_of(path, tmp_path / "mounts") for path in ("/big home/me/af", "/big homes")]
    assert kinds == ["nfs4", "ext4"]
    assert own_folder("/d", "ext4", "node1") == "/d"
    assert own_folder(own_folder("/d", "nfs4", "node1"), "nfs4", "node1") == "/d/machines/node1"
