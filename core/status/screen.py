"""Applies a harness's rules to one captured screen."""

import re

from msgspec import Struct
from msgspec.structs import replace

from agentfactory.core.harness.schema import DIALOGS, Detect, Pattern, Rule, ScreenState
from agentfactory.core.model import Question
from agentfactory.core.status.dialog import read_dialog
from agentfactory.core.status.styles import highlighted, left_of, plain, without_placeholders
from agentfactory.core.text import one_line

_SIMPLE_RULE_LINES = 40


class Sight(Struct, frozen=True, omit_defaults=True):
    """What the rules saw."""

    rule: str = ""
    state: ScreenState | None = None
    needs_quiet: bool = False
    certain: bool = False
    question: Question | None = None
    selected: int | None = None  # the option under the dialog's cursor
    numbered: bool = False  # a digit picks an option
    draft: bool = False
    background: str = ""
    resets: str = ""  # when a usage limit ends, in the agent's own words
    covered: bool = False  # the harness has a composer, and it is not showing
    sideways: bool = False  # the options are in a row
    height: int = 0  # the dialog is this many lines, from the bottom and not counting blank ones

    @property
    def dialog(self) -> bool:
        """What is asked takes keys, not text."""
        return self.question is not None and self.state != "prompt"


class _Screen:
    def __init__(self, detect: Detect, capture: str, title: str) -> None:
        self.title = title
        text = plain(capture).replace("\xa0", " ")
        if sidebar := detect.sidebar and re.search(detect.sidebar, text, re.M):
            text = left_of(text, sidebar.start())
        self.regions = {"screen": text}
        if boxes := detect.composer and list(re.finditer(detect.composer, text, re.M)):
            start, end = boxes[-1].span()
            self.regions |= {"above": text[:start], "composer": text[start:end], "below": text[end:]}
        else:
            self.regions["dialog"] = text

    def find(self, pattern: Pattern) -> str | None:
        """The pattern's region, if the pattern holds there."""
        if pattern.region not in self.regions or not re.search(pattern.title, self.title):
            return None
        text = self.regions[pattern.region].strip("\n")
        if edges := pattern.after and list(re.finditer(pattern.after, text, re.M)):
            end = edges[-1].end()
            text = text[end:] if text[end - 1 : end] in ("", "\n") else text[end:].partition("\n")[2]
        text = "\n".join([line for line in text.split("\n") if line][-pattern.lines :])
        found = all(re.search(regex, text, re.M) for regex in pattern.match)
        return text if found and not any(re.search(regex, text, re.M) for regex in pattern.unless) else None


def _rules(detect: Detect, screen: _Screen) -> list[Rule]:
    """The `awaiting_input` regexes come after the rules, but ahead of the last ones that only say `ready`."""
    simple = [
        Rule(name="awaiting_input", state="prompt", match=[regex], lines=_SIMPLE_RULE_LINES, quiet=True)
        for regex in detect.awaiting_input
    ]
    place = len(detect.rules)
    while place and detect.rules[place - 1].state == "ready":
        place -= 1
    vetoed = any(screen.find(Pattern(match=[regex], lines=_SIMPLE_RULE_LINES)) for regex in detect.working)
    rules = [*detect.rules[:place], *simple, *detect.rules[place:]]
    return [rule for rule in rules if not (vetoed and rule.quiet)]


def _asked(sight: Sight, rule: Rule, text: str, capture: str) -> Sight:
    if rule.state not in (*DIALOGS, "prompt") and (rule.state, rule.region) != ("limit", "dialog"):
        return sight
    if rule.state == "prompt":
        question, selected = Question(text.rpartition("\n")[2].strip()), None
    else:
        question, selected = read_dialog(text, rule.layout, described=rule.state in ("question", "menu"))
    for regex in rule.match:
        if (found := re.search(regex, text, re.M)) and found.groupdict().get("question"):
            question = replace(question, text=found["question"])
    sideways = rule.layout == "buttons"
    return replace(
        sight,
        question=question,
        selected=highlighted(capture, list(question.options)) if sideways else selected,
        numbered=rule.digits,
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
    return _Screen(detect, without_placeholders(screen), title).find(detect.draft) if detect.draft else None


def read_screen(detect: Detect, screen: str, title: str = "") -> Sight:
    screen = _erased(detect, screen)
    whole = _Screen(detect, screen, title)
    sight = Sight(covered=bool(detect.composer) and "dialog" in whole.regions)
    for rule in _rules(detect, whole):
        if (text := whole.find(rule)) is not None:
            sight = replace(
                sight, rule=rule.name, state=rule.state, needs_quiet=rule.quiet, certain=rule.certain
            )
            sight = _asked(sight, rule, text, screen)
            if rule.state == "limit":
                sight = replace(sight, resets=_resets(detect, text))
            break
    if detect.background and (text := whole.find(detect.background)):
        found = re.search(next(iter(detect.background.match), ".*"), text, re.M)
        sight = replace(sight, background=one_line(found[0]) if found else "")
    if detect.draft and not sight.question:
        sight = replace(sight, draft=_draft(detect, screen, title) is not None)
    return sight


def draft_on(detect: Detect, screen: str, title: str = "") -> str:
    """The part of the screen that holds unsent text, or ""."""
    return _draft(detect, _erased(detect, screen), title) or ""
