"""OpenCode's set-ups. It has no vim mode, and no hook that can refuse a prompt or overrule an ending."""

from tests.real_agents.setups.setup import Setup, settings

_KEYS = {"input_submit": "ctrl+j", "input_newline": "return"}


def _second_account(lab):
    return {"XDG_DATA_HOME": str(lab.root / "other")}


SETUPS = {
    "rebound submit key": Setup(settings(".config/opencode/tui.json", {"keybinds": _KEYS})),
    "hooks off": Setup(args=("--pure",), needs_result_file=True),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(_second_account),
    "new conversation": Setup(scene="new_conversation", keys=("/new",)),
    "own status line, no title or motion": Setup(
        settings(
            ".local/state/opencode/kv.json", {"animations_enabled": False, "terminal_title_enabled": False}
        )
    ),
}
