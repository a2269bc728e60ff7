"""Mutates real inputs and feeds them to each of af's parsers, for --count seconds each.

Besides a wrong result or an exception, an input that takes over two seconds is a finding: some mutations repeat a
piece up to 256 KB, which shows work that grows faster than the input.
"""

import contextlib
import json
import re
import signal
import time
import traceback

import msgspec

from agentfactory.app.cli import table
from agentfactory.app.workspace.commands import command_line, completion
from agentfactory.app.workspace.keyboard.splitter import Splitter
from agentfactory.core.config.reader import read_settings
from agentfactory.core.config.settings import Settings
from agentfactory.core.harness import template
from agentfactory.core.logs.render.renderer import LogRenderer
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.status.advance import Evidence, advance
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.state import State
from agentfactory.core.status.terminal import scan
from agentfactory.core.turns.ledger import Ledger
from agentfactory.widgets import ansi
from agentfactory.widgets.palette import LIGHT
from tests.core.harness.test_template import FIELDS
from tests.support.examples import blocks
from tests.support.timeline import CATALOG, EVENTS, recording, recordings

SLOW = 2.0
LONGEST = 256 << 10
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
HARNESSES = [CATALOG.get(name) for name in CATALOG.names()]
SCREENS = [recording(*name)[0] for name in recordings()]
CODES = [
    *"\x1b\x07\r\n\t\b\x0e\x9b;:?09世─│❯",
    *(
        "\x1b" + rest
        for rest in [
            "[",
            "]",
            "P",
            "\\",
            "M",
            "c",
            "7",
            "8",
            "[H",
            "[2J",
            "[K",
            "[1K",
            "[999A",
            "[9999C",
            "[999@",
            "[999L",
            "[1;3r",
            "[?1049h",
            "[?2026h",
        ]
    ),
    *(
        "\x1b" + rest
        for rest in [
            "[8;3;9t",
            "[38;2;1;2;3m",
            "[2m",
            "[7m",
            "]0;",
            "]9;",
            "]133;D",
            "]7501;state=",
            "Ptmux;",
            "[200~",
            "[201~",
            "[13;2u",
        ]
    ),
]
ACTIONS = ["{{", "}}", "{{- ", "/*", "if ", "else", "{{end}}"]
OWN_EVENTS = [
    *(
        "start 1 2",
        "exit 3 stopped",
        "signal done ok",
        "ticket 1",
        "sending submit hi",
        "sent 1 entered",
        "rotate",
        "resize",
    ),
    *(
        'turn {"id":"t","prompt":"hi"}',
        "delivering t",
        "turn-ended t done ok",
        "rename x",
        "closing signal",
        "seen collected",
    ),
]


def text(data):
    return data.decode(errors="replace")


def in_pieces(data, chance):
    cut = chance.randint(0, len(data))
    return data[:cut], data[cut:]


def streams(data, chance):
    transcript, out, carry = LogRenderer((40, 8)), b"", b""
    for piece in in_pieces(data, chance):
        _, carry = scan(carry + piece)
        out += transcript.feed(piece) + (transcript.settle() if chance.random() < 0.3 else b"")
    assert data.endswith(carry) and not CONTROL.search((out + transcript.finish()).decode())


def screens(data, chance):
    # No pane is larger than this.
    screen = "\n".join(row[:1500] for row in text(data).split("\n")[:200])
    matched = read_screen(chance.choice(HARNESSES).detect, screen, text(data[:20]))
    assert matched.selected is None or matched.selected < len(matched.question.options)
    assert not any(CONTROL.search(ansi.draw(row, LIGHT).text) for row in ansi.split_rows(screen))


def templates(data, _):
    with contextlib.suppress(template.TemplateError):
        assert isinstance(template.render(text(data), FIELDS), str)


def events(data, chance):
    harness, state = chance.choice(HARNESSES), State()
    ledger = Ledger("abcdef", harness)
    for piece in in_pieces(data, chance):
        state = advance(state, Evidence(events=piece), harness, Settings(), 2000.0)
        ledger.feed(piece)
    assert msgspec.json.decode(msgspec.json.encode(state), type=State) == state
    msgspec.json.encode([turn.to_json() for turn in ledger.turns.values()])


def command_bar(data, _):
    line = text(data)
    with contextlib.suppress(AfError):
        assert (
            command_line.parse(line, Session(id="abcdef", name="api"), {"api"}).command.name in table.MODULES
        )
    assert completion.rank(line[:30], {line[:30]: ""})


def keys(data, chance):
    splitter = Splitter()
    for piece in (*in_pieces(text(data), chance), ""):
        splitter.feed(piece)
    assert not splitter.undecided


def configs(data, _):
    with contextlib.suppress(AfError):
        assert isinstance(read_settings(data[: 32 << 10], "config.yaml", Settings)[0], Settings)


def targets():
    """Each parser with its samples, and the pieces that mean something to it."""
    lines = [*OWN_EVENTS, *(f"hook:{each['event']} {json.dumps(each['payload'])}" for each in EVENTS)]
    lines = [f"1000.5 0 {line}\n" for line in lines]
    turns = ["".join([*lines[8:10], line]) for line in lines]
    examples = [each.removeprefix("af ") for name in table.MODULES for each in table.load(name).examples]
    yaml = [
        block
        for page in ("config.md", "harnesses.md", "hosts.md", "workspace.md")
        for block in blocks(page, "yaml")
    ]
    return {
        streams: (["".join(CODES), *(screen[:1500].replace("\n", "\r\n") for screen in SCREENS)], CODES),
        screens: (SCREENS, CODES),
        templates: ([each.command for each in HARNESSES], [*'"`\\()|%.', *ACTIONS]),
        events: (["".join(lines[:14]), *turns], [*lines, *'9-. \x1e"[{', "\\ud83d"]),
        command_bar: (examples, [*"'\"\\ =-:\0", " -- ", "--all", " -h", "9", "1e9s", "²"]),
        keys: (["".join(CODES)], CODES),
        configs: (yaml, [*"\t\r\n:#-[]{}&*!|>'\"\ufeff", "<<: ", "&a ", "*a", "  ", "yes", "~"]),
    }  # fmt: skip


def mutated(chance, samples, pieces):
    data = bytearray(chance.choice(samples).encode())
    for _ in range(chance.randint(1, 8)):
        at, roll = chance.randint(0, len(data)), chance.random()
        if roll < 0.5:
            data[at:at] = chance.choice(pieces).encode()
        elif roll < 0.7:
            del data[at : at + chance.randint(1, 20)]
        elif roll < 0.8:
            data[at : at + 1] = chance.randbytes(1)
        elif roll < 0.99:
            other = chance.choice(samples).encode()
            data[at:at] = other[(start := chance.randint(0, len(other))) : start + chance.randint(1, 80)]
        else:
            piece = (
                "".join(chance.choices(pieces, k=chance.randint(1, 2))).encode()
                + data[at : at + chance.randint(0, 3)]
            )
            data[at:at] = piece * (chance.choice([100, 5000, LONGEST]) // len(piece))
    return bytes(data[:LONGEST])


class TooSlow(BaseException):
    pass


def _too_slow(*_):
    raise TooSlow


def run(chance, count=180):
    tried, findings = {}, {}
    signal.signal(signal.SIGPROF, _too_slow)
    for parse, (samples, pieces) in targets().items():
        name, end = parse.__name__, time.monotonic() + count
        while time.monotonic() < end:
            data, tried[name] = mutated(chance, samples, pieces), tried.get(name, 0) + 1
            try:
                signal.setitimer(signal.ITIMER_PROF, SLOW)
                parse(data, chance)
                signal.setitimer(signal.ITIMER_PROF, 0)
            except (Exception, TooSlow) as error:
                signal.setitimer(signal.ITIMER_PROF, 0)
                where = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, TooSlow) else -1]
                folded = re.sub(rb"(?s)(.{1,120}?)\1{9,}", rb"<\1>*", data)
                findings.setdefault(
                    f"{name}: {type(error).__name__} at {where.filename}:{where.lineno}", []
                ).append(folded)
    assert not findings, "".join(f"\n{what}\n  {min(inputs, key=len)!r}" for what, inputs in findings.items())
    return (
        ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in tried.items()) + "; no findings"
    )
