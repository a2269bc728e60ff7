"""Which option of a dialog a bare `yes` may pick. A label counts only if all of it is known."""

import re
from collections.abc import Sequence

from agentfactory.core.harness.schema import Rule

_KEY_HINT = r"(?i) \((?:[a-z]|enter|return)\)"
_THIS_TIME = r"(?:just |only )?(?:(?:this )?once|(?:for )?this time)(?: only)?"
_AGREES = r"(?:yes|allow|approve|accept|proceed|continue|run)(?: it)?"
_ONCE = rf"{_AGREES}(?:,? {_AGREES})?(?:,? {_THIS_TIME}| \({_THIS_TIME}\))?\.?"
# Trust cannot be given for once, so there it is the answer that trusts this folder and no other.
_THIS_FOLDER = (
    r"(?:yes, )?(?:I )?trust (?:it|and continue|this (?:folder|workspace|repository)|folder \(.*\))"
)
_STANDING = r"(?i)\b(?:always|permanently|remember|from now on|ask again)\b.*\?$"


def approves_once(question: str, labels: Sequence[str], rule: Rule) -> int | None:
    """The index of the option that approves this request and nothing more, if one is known to."""
    known = [_ONCE, rule.once, _THIS_FOLDER if rule.state == "trust" else ""]
    words = [re.sub(_KEY_HINT, "", " ".join(label.split())) for label in labels]
    fitting = [
        index
        for index, label in enumerate(words)
        if any(regex and re.fullmatch(regex, label, re.I) for regex in known)
    ]
    explicit = [index for index in fitting if re.search(_THIS_TIME, words[index], re.I)]
    # A plain yes to "Always allow this?" is not for once.
    if not explicit and re.search(_STANDING, question.rpartition("\n")[2]):
        return None
    return next(iter(explicit or fitting), None)
