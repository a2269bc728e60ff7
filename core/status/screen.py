"""Applies a harness's rules to one captured screen."""

import re
import zlib
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agentfactory.core.harness.schema import DIALOGS, Detect, Pattern, Rule, ScreenState, Step
from agentfactory.core.model.session import Question
from agentfactory.core.status.dialog import read_dialog, shortcuts, unframe
from agentfactory.core.status.styles import emboldened, highlighted, left_of, plain, without_placeholders
from agentfactory.core.text.display import one_line

SIMPLE_RULE = "awaiting_input"  # the name of the rules that a harness's `awaiting_input` regexes become
_SIMPLE_RULE_LINES = 40
_FEWEST_ROWS = 10  # of a pane
_STOCK_QUESTION = r"(?i)\b(proceed|command|execution of .*)\?$"


class ScreenMatch(Struct, frozen=True, omit_defaults=True):
    """What the rules saw."""

    rule: str = ""
    state: ScreenState | None = None
    needs_quiet: bool = False
    certain: bool = False
    refused: bool = False
    question: Question | None = None
    selected: int | None = None  # the option under the dialog's cursor
    has_numbers: bool = False
    shortcuts: tuple[str, ...] = ()  # the keys that pick its first options at once
    toggle: str = ""  # the key that ticks the option under the cursor
    step: Step | None = None  # what its last option stands for, if that is not on the screen as one
    draft: str = ""  # a checksum of the unsent text in the composer, if there is any
    background: str = ""
    resets: str = ""  # when a usage limit ends, in the agent's own words
    composer_hidden: bool = False  # the harness has a composer, and it is not showing
    before_typing: tuple[str, ...] = ()  # keys that lead out of the modes that it is in
    before_interrupt: tuple[str, ...] = ()
    sideways: bool = False  # the options are in a row
    height: int = 0  # the dialog is this many lines, from the bottom and not counting blank ones

    @property
    def dialog(self) -> bool:
        """What is asked takes keys, not text."""
        return self.question is not None and self.state != "prompt"


class Frame(NamedTuple):
    """Enough about the composer for a script on the host to find it again."""

    top: str = ""  # how its first row begins
    bottom: str = ""  # and its last, if that is an edge
    text: str = ""  # what may be in its rows already
    rows_below: int = 0


class _Found(NamedTuple):
    text: str
    has_start: bool  # nothing that belongs to it can be above it, or off the screen


class _Screen:
    def __init__(self, detect: Detect, capture: str, title: str, *, placeholders: bool = True) -> None:
        self.title = title
        text = plain(capture if placeholders else without_placeholders(capture)).replace("\xa0", " ")
        rows, blank_above = capture.count("\n") + 1, len(text) - len(text.lstrip("\n"))
        self._is_full = rows >= _FEWEST_ROWS and blank_above <= 3 and text.count("\n") + 4 >= rows
        if sidebar := detect.sidebar and re.search(detect.sidebar, text, re.M):
            text = left_of(text, sidebar.start())
        self.regions = {"screen": text}
        boxes = list(re.finditer(detect.composer, text, re.M)) if detect.composer else []
        start, end = boxes[-1].span() if boxes else (0, 0)
        styled = capture.split("\n")[text.count("\n", 0, start) : text.count("\n", 0, end) + 1]
        if boxes and re.search(detect.composer_style, "\n".join(styled), re.M):
            self.regions |= {"above": text[:start], "composer": text[start:end], "below": text[end:]}
        else:
            self.regions["dialog"] = text

    def find(self, pattern: Pattern) -> _Found | None:
        """The pattern's region, if the pattern holds there."""
        if pattern.region not in self.regions or not re.search(pattern.title, self.title):
            return None
        text = self.regions[pattern.region].strip("\n")
        if edges := pattern.after and list(re.finditer(pattern.after, text, re.M)):
            end = edges[-1].end()
            text = text[end:] if text[end - 1 : end] in ("", "\n") else text[end:].partition("\n")[2]
        lines = [line for line in text.split("\n") if line]
        has_start = not 0 < pattern.lines < len(lines) and (bool(edges) or not self._is_full)
        text = "\n".join(lines[-pattern.lines :])
        holds = all(re.search(regex, text, re.M) for regex in pattern.match)
        vetoed = holds and any(re.search(regex, text, re.M) for regex in pattern.unless)
        return _Found(text, has_start) if holds and not vetoed else None


def _rules(detect: Detect, screen: _Screen) -> list[Rule]:
    """The `awaiting_input` regexes come after the rules, but ahead of the last ones that only say `ready`."""
    simple = [
        Rule(name=SIMPLE_RULE, state="prompt", match=[regex], lines=_SIMPLE_RULE_LINES, quiet=True)
        for regex in detect.awaiting_input
    ]
    place = len(detect.rules)
    while place and detect.rules[place - 1].state == "ready":
        place -= 1
    vetoed = any(screen.find(Pattern(match=[regex], lines=_SIMPLE_RULE_LINES)) for regex in detect.working)
    rules = [*detect.rules[:place], *simple, *detect.rules[place:]]
    return [rule for rule in rules if not (vetoed and rule.quiet)]


def _line_prompt(rule: Rule, capture: str, width: int) -> Question:
    """The last line, with the rows that the terminal has wrapped it over."""
    *rows, line = plain(capture).split("\n")
    while rows and 0 < width <= len(rows[-1]) + 1:
        line = rows.pop().ljust(width) + line
    secret = bool(rule.secret and re.search(rule.secret, line)) and "y/n" not in line.lower()
    scrolled_off = not rows and len(line) > width * _FEWEST_ROWS > 0
    return Question(line.strip(), partial=scrolled_off, summary=one_line(line), secret=secret)


def _summary(rule: Rule, region: str, text: str) -> str:
    if rule.request and (found := re.search(rule.request, region, re.M)):
        return one_line(" ".join(unframe(found[found.lastindex or 0])))
    if command := re.search(r"(?ms)^ *\$ .*", text):
        return one_line(command[0])
    lines = [line.strip() for line in text.split("\n")]
    particular = [line for line in lines if not re.search(_STOCK_QUESTION, line)] or lines
    asked = [line for line in particular if line.endswith("?") and line[0].isupper()]
    return one_line(
        " ".join(asked[:1] if asked and rule.state in ("question", "trust", "login") else particular)
    )


def _dialog(detect: Detect, rule: Rule, found: _Found) -> tuple[Question, int | None]:
    question, selected = read_dialog(found.text, rule)
    # A trust or login dialog asks the same every time, so nothing is lost if its start has scrolled away.
    has_start = found.has_start or rule.state in ("trust", "login")
    whole = bool(re.search(rule.whole, found.text, re.M)) if rule.whole else has_start
    partial = not whole or bool(detect.cut and re.search(detect.cut, found.text, re.M))
    summary = ("" if has_start or whole else "… ") + _summary(rule, found.text, question.text)
    return replace(question, partial=partial, summary=summary), selected


def _step(rule: Rule, text: str) -> Step | None:
    for step in rule.steps:
        if found := re.search(step.when, text, re.M):
            return replace(step, key=step.key or found.groupdict().get("key") or "")
    return None


def _asked(
    matched: ScreenMatch, detect: Detect, rule: Rule, region: _Found, capture: str, width: int
) -> ScreenMatch:
    if rule.state not in (*DIALOGS, "prompt") and (rule.state, rule.region) != ("limit", "dialog"):
        return matched
    text = region.text
    if rule.state != "prompt":
        question, selected = _dialog(detect, rule, region)
    else:
        at_end = plain(capture).endswith(text)
        question, selected = _line_prompt(rule, capture if at_end else text, width), None
    for regex in rule.match:
        if (found := re.search(regex, text, re.M)) and found.groupdict().get("question"):
            question = replace(question, text=found["question"], summary=one_line(found["question"]))
    sideways, listed = rule.layout == "buttons", question.options
    if rule.toggle and selected is None:
        selected = emboldened(capture, listed)
    if step := _step(rule, text):
        question = replace(question, options=(*listed, step.label))
    return replace(
        matched,
        question=question,
        selected=highlighted(capture, list(listed)) if sideways else selected,
        has_numbers=rule.layout == "numbered",
        shortcuts=shortcuts(text, listed, rule),
        toggle=rule.toggle,
        step=step,
        sideways=sideways,
        height=text.count("\n") + 1,
    )


def _resets(detect: Detect, text: str) -> str:
    found = re.search(detect.resets, " ".join(text.split()))
    return one_line(found[found.lastindex or 0], 60) if found else ""


def _erased(detect: Detect, screen: str) -> str:
    for regex in detect.ignore:
        screen = re.sub(regex, "", screen, flags=re.M)
    return screen


def _draft(detect: Detect, screen: str, title: str) -> str | None:
    if not detect.draft:
        return None
    typed = _Screen(detect, screen, title, placeholders=False)
    found = typed.find(detect.draft)
    return found and typed.regions.get("composer", found.text)


def read_screen(detect: Detect, screen: str, title: str = "", width: int = 0) -> ScreenMatch:
    screen = _erased(detect, screen)
    whole = _Screen(detect, screen, title)
    matched = ScreenMatch(composer_hidden=bool(detect.composer) and "dialog" in whole.regions)
    for rule in _rules(detect, whole):
        if region := whole.find(rule):
            matched = replace(
                matched,
                rule=rule.name,
                state=rule.state,
                needs_quiet=rule.quiet,
                certain=rule.certain,
                refused=rule.refused,
            )
            matched = _asked(matched, detect, rule, region, screen, width)
            if rule.state == "limit":
                matched = replace(matched, resets=_resets(detect, region.text))
            break
    if detect.background and (region := whole.find(detect.background)):
        found = re.search(next(iter(detect.background.match), ".*"), region.text, re.M)
        matched = replace(
            matched, background=one_line(found.groupdict().get("work") or found[0]) if found else ""
        )
    if modes := [mode for mode in detect.modes if whole.find(mode)]:
        matched = replace(
            matched,
            before_typing=tuple(key for mode in modes for key in mode.before_typing),
            before_interrupt=tuple(key for mode in modes for key in mode.before_interrupt),
        )
    takes_text = not matched.question or ("composer" in whole.regions and not matched.dialog)
    if takes_text and (draft := _draft(detect, screen, title)) is not None:
        # Spaces and frames are left out, because a resize changes them.
        letters = re.sub(r"[\s\u2500-\u259f]", "", draft)
        matched = replace(matched, draft=f"{zlib.crc32(letters.encode(errors='replace')):08x}")
    return matched


def draft_on(detect: Detect, screen: str, title: str = "") -> str:
    """The part of the screen that holds unsent text, or ""."""
    return _draft(detect, _erased(detect, screen), title) or ""


def _edge(row: str) -> str:
    return found[0] if (found := re.match(r" *[^\w\s]{1,3}", row)) else ""


def frame_on(detect: Detect, screen: str) -> Frame:
    """The composer's frame. It is empty if there is no composer, or one that no mark begins."""
    regions = _Screen(detect, _erased(detect, screen), "").regions
    if "composer" not in regions:
        return Frame()
    rows, beside = plain(screen).split("\n"), regions["screen"].split("\n")
    first = regions["above"].count("\n")
    last = first + regions["composer"].rstrip("\n").count("\n")
    top, bottom = _edge(beside[first]), _edge(beside[last]) if last > first else ""
    # As the composer grows, more of a sidebar comes to share its rows.
    sidebar = [row[len(left) :] for row, left in zip(rows, beside, strict=False)] if detect.sidebar else []
    text = "\n".join([*rows[first : last + 1 if bottom else None], *sidebar])
    return Frame(top, bottom, text, sum(map(bool, rows[last + 1 :]))) if top else Frame()
