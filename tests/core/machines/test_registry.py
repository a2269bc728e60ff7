"""`af host add` and `af host rm`, and what they do to the config file."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agentfactory.core.config.editor import edited
from agentfactory.core.hosts.ssh.destination import parse_destination
from agentfactory.core.model.errors import SetupError

CONFIG = """\
# Mine.
socket:   af   # aligned

hosts:
    # The old one.
    old:
        ssh: 'me@old'   # in the cupboard

# Colours.
theme: light
"""


def test_adding_and_removing_leave_every_other_byte(sandbox):
    real = sandbox.home / "dotfiles.yaml"
    real.write_text(CONFIG)
    sandbox.config.unlink()
    sandbox.config.symlink_to(real)
    for _ in range(2):
        sandbox.af("host", "add", "gpu", "me@gpu.invalid:2222")
    assert real.read_text() == CONFIG.replace(
        "cupboard\n", 'cupboard\n    gpu:\n        ssh: "me@gpu.invalid:2222"\n'
    )
    assert "already" in sandbox.af("host", "add", "gpu", "elsewhere", code=1).stderr
    sandbox.af("host", "rm", "gpu")
    assert real.read_text() == CONFIG and sandbox.config.is_symlink()
    sandbox.af("host", "rm", "gpu", code=3)


@pytest.mark.parametrize(
    "words", [["local"], ["a:b"], ["x", "two words"], ["x", "h:99999"], ["x", "--tmux", "a\nb"]]
)
def test_a_bad_host_is_refused_and_nothing_written(sandbox, words):
    sandbox.config.unlink()
    sandbox.af("host", "add", *words, code=2)
    assert not sandbox.config.exists()


def test_a_host_that_is_removed_keeps_its_sessions(sandbox, remote):
    session = sandbox.open("cat", "--host", "box")
    assert "1 session goes on" in sandbox.af("host", "rm", "box").stdout
    assert sandbox.json("status") == sandbox.json("host", "list") == []
    sandbox.config.unlink()
    flags = [
        "--ssh-config",
        remote.ssh_config,
        "--remote-socket",
        remote.socket,
        "--remote-data-dir",
        remote.data,
    ]
    sandbox.af("host", "add", "renamed", "box", *flags)
    assert [(each["id"], each["host"]) for each in sandbox.json("status")] == [(session, "renamed")]


LAYOUTS = [
    "",
    "# keep",
    "# keep\nhosts:\n",
    "hosts: {}  # keep\n",
    "hosts: ~\n# keep\n",
    "# keep\nhosts: {a: {ssh: b}}\ntheme: dark",
    '{"theme": "dark"}',
    "---\n# keep\ntheme: dark\n...\n",
    "# keep\r\nhosts:\r\n  a:\r\n    ssh: b\r\n",
    "harnesses:\n  x:\n    command: |\n      run\n      # keep\n",
    CONFIG,
]


@given(
    st.sampled_from(LAYOUTS),
    st.sampled_from(["gpu", "null", "no", "1", "1.5", "a-b.c"]),
    st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=12),
)
@example("hosts: {a: {ssh: b}}", "gpu", "?0")
def test_any_layout_takes_any_host_and_keeps_its_comments(text, name, value):
    added, hosts = edited(text, "config", name, {"ssh": "x", "tmux": value})
    assert hosts[name].tmux == value
    removed, hosts = edited(added, "config", name, None)
    assert name not in hosts
    assert added.count("# keep") == removed.count("# keep") == text.count("# keep")


def test_a_host_that_another_is_built_on_is_not_lost_with_it():
    text = "hosts:\n  a: &base\n    tmux: /opt/tmux\n  b:\n    <<: *base\n"
    try:
        assert edited(text, "config", "a", None)[1]["b"].tmux == "/opt/tmux"
    except SetupError as error:
        assert "edit the file" in str(error)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("gpu", (None, "gpu", None)),
        ("ssh://me@corp@gpu.lan:2222", ("me@corp", "gpu.lan", 2222)),
        ("me@[::1]:22", ("me", "::1", 22)),
        ("2001:db8::7", (None, "2001:db8::7", None)),
    ],
)
def test_destinations(text, parts):
    assert parse_destination(text) == parts


def test_a_host_in_a_definition_and_in_completion(sandbox, remote):
    sandbox.af("define", "train", "--cmd", "cat", "--host", "box")
    assert sandbox.json("status", sandbox.af("open", "-q", "train").stdout.strip())["host"] == "box"
    assert sandbox.af("__complete", "open", "--host", "b").stdout.split()[0] == "box"


def test_a_local_session_costs_no_connection_and_no_asyncssh(sandbox, remote):
    sandbox.open("cat", "--name", "near")
    imports = sandbox.af("send", "near", "hello", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "agentfactory.core.hosts.ssh.host" in imports and "asyncssh" not in imports
    assert remote.authentications == 0
