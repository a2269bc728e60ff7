"""Gemini CLI's set-ups."""

from tests.real_agents.setups.setup import (
    Setup,
    hooks,
    merge,
    move_account,
    refusing_hook,
    settings,
    stop_hook,
)

_SETTINGS = ".gemini/settings.json"
_KEYS = [
    {"command": "-input.submit", "key": "enter"},
    {"command": "input.newline", "key": "enter"},
    {"command": "input.submit", "key": "ctrl+y"},
    {"command": "-app.toggleYolo", "key": "ctrl+y"},
]
_PLAIN = {"hideWindowTitle": True, "hideFooter": True, "useBackgroundColor": False, "showSpinner": False}
_FULL_SCREEN = settings(_SETTINGS, {"ui": {"useAlternateBuffer": True}})

SETUPS = {
    "vim mode": Setup(
        settings(_SETTINGS, {"general": {"vimMode": True}}),
        scene="normal_mode",
        keys=("Escape",),
        ready="NORMAL mode",
    ),
    "rebound submit key": Setup(lambda lab: lab.seed(".gemini/keybindings.json", _KEYS)),
    "Stop hook": Setup(
        lambda lab: merge(lab, _SETTINGS, hooks("AfterAgent", stop_hook(lab))), scene="sent_back_to_work"
    ),
    "hook refuses a prompt": Setup(
        lambda lab: merge(lab, _SETTINGS, hooks("BeforeAgent", refusing_hook(lab))), scene="refused_prompt"
    ),
    "scrolled view": Setup(_FULL_SCREEN, scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(move_account(".gemini", "GEMINI_CLI_HOME", inside=".gemini")),
    "new conversation": Setup(scene="new_conversation", keys=("/clear",)),
    "other screen mode": Setup(_FULL_SCREEN),
    "own status line, no title or motion": Setup(settings(_SETTINGS, {"ui": _PLAIN})),
}
