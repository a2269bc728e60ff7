"""Qwen Code's set-ups."""

from tests.real_agents.setups.setup import (
    Setup,
    hooks,
    merge,
    move_account,
    refusing_hook,
    settings,
    stop_hook,
)

_SETTINGS = ".qwen/settings.json"
_STATUS_LINE = {"type": "command", "command": "printf 'main · 2 shells · 40%%\\nsecond row'"}


def _own_defaults(lab):
    """This takes the place in which af would put its hooks."""
    lab.seed("defaults.json", {})
    lab.env["QWEN_CODE_SYSTEM_DEFAULTS_PATH"] = str(lab.home / "defaults.json")
    lab.enter()


SETUPS = {
    "vim mode": Setup(
        settings(_SETTINGS, {"general": {"vimMode": True}}),
        scene="normal_mode",
        keys=("i", "Escape"),
        ready="-- NORMAL --",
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
    "own file of defaults": Setup(_own_defaults),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(move_account(".qwen", "QWEN_HOME")),
    "new conversation": Setup(scene="new_conversation", keys=("/clear",)),
    "other screen mode": Setup(settings(_SETTINGS, {"ui": {"useTerminalBuffer": False}})),
    "own status line, no title or motion": Setup(
        settings(_SETTINGS, {"ui": {"statusLine": _STATUS_LINE, "hideWindowTitle": True, "hideBanner": True}})
    ),
    "other language": Setup(settings(_SETTINGS, {"general": {"language": "zh-CN"}}), ready="输入您的消息"),
}
