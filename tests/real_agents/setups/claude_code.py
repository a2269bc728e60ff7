"""Claude Code's set-ups."""

from tests.real_agents.setups.setup import Setup, hooks, merge, refusing_hook, settings, stop_hook

_SETTINGS = ".claude/settings.json"
_KEYS = {"enter": "chat:newline", "ctrl+j": "chat:submit"}
_STATUS_LINE = {"type": "command", "command": "printf 'main · 2 shells · 40%%\\nsecond row'"}


def _second_account(lab):
    (other := lab.root / "other").mkdir()
    (lab.home / ".claude.json").rename(other / ".claude.json")
    return {"CLAUDE_CONFIG_DIR": str(other)}


SETUPS = {
    "vim mode": Setup(settings(_SETTINGS, {"editorMode": "vim"}), scene="normal_mode", keys=("Escape",)),
    "rebound submit key": Setup(
        settings(".claude/keybindings.json", {"bindings": [{"context": "Chat", "bindings": _KEYS}]})
    ),
    "Stop hook": Setup(
        lambda lab: merge(lab, _SETTINGS, hooks("Stop", stop_hook(lab))), scene="sent_back_to_work"
    ),
    "hook refuses a prompt": Setup(
        lambda lab: merge(lab, _SETTINGS, hooks("UserPromptSubmit", refusing_hook(lab))),
        scene="refused_prompt",
    ),
    "hooks off": Setup(
        settings(_SETTINGS, {"disableAllHooks": True}), scene="new_conversation", keys=("/clear",)
    ),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(_second_account),
    "new conversation": Setup(scene="new_conversation", keys=("/clear",)),
    "other screen mode": Setup(settings(_SETTINGS, {"tui": "default"})),
    "own status line, no title or motion": Setup(
        lambda lab: (
            merge(lab, _SETTINGS, {"statusLine": _STATUS_LINE, "prefersReducedMotion": True})
            or {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"}
        )
    ),
}
