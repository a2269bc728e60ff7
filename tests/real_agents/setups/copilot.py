"""Copilot CLI's set-ups."""

from tests.real_agents.setups.setup import Setup, merge, move_account, settings, stop_hook

_SETTINGS = ".copilot/settings.json"
_STATUS_LINE = {"type": "command", "command": "printf 'main · 2 shells · 40%%\\nsecond row'"}


def _stop_hook(lab):
    merge(lab, _SETTINGS, {"hooks": {"agentStop": [{"type": "command", "bash": stop_hook(lab)}]}})


SETUPS = {
    "vim mode": Setup(settings(_SETTINGS, {"editorMode": "vim"}), scene="normal_mode", keys=("Escape",)),
    "Stop hook": Setup(_stop_hook, scene="sent_back_to_work"),
    "hooks off": Setup(
        settings(_SETTINGS, {"disableAllHooks": True}), scene="new_conversation", keys=("/clear",)
    ),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(move_account(".copilot", "COPILOT_HOME")),
    "new conversation": Setup(scene="new_conversation", keys=("/clear",)),
    "sidebar": Setup(scene="normal_mode", keys=("Left",)),
    "own status line, no title or motion": Setup(
        settings(
            _SETTINGS,
            {"statusLine": _STATUS_LINE, "updateTerminalTitle": False, "tabs": {"enabled": False}},
        )
    ),
}
