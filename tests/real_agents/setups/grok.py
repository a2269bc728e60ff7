"""Grok's set-ups."""

from tests.real_agents.setups.setup import Setup, hooks, merge, move_account, refusing_hook, stop_hook

_HOOKS = ".grok/hooks/mine.json"


def _config(text):
    def prepare(lab):
        with open(lab.home / ".grok/config.toml", "a") as file:
            file.write(text)

    return prepare


SETUPS = {
    "vim mode": Setup(
        _config("[ui]\nsimple_mode = false\nvim_mode = true\n"), scene="normal_mode", keys=("Escape",)
    ),
    "Stop hook": Setup(
        lambda lab: merge(lab, _HOOKS, hooks("Stop", stop_hook(lab))), scene="sent_back_to_work"
    ),
    "hook refuses a prompt": Setup(
        lambda lab: merge(lab, _HOOKS, hooks("UserPromptSubmit", refusing_hook(lab))),
        scene="refused_prompt",
        keys=("3",),
    ),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "focus in the transcript": Setup(
        _config("[ui]\nprompt_suggestions = false\n"), scene="normal_mode", keys=("Tab",)
    ),
    "second account": Setup(move_account(".grok", "GROK_HOME")),
    "new conversation": Setup(scene="new_conversation", keys=("/new",)),
    "other screen mode": Setup(_config('[ui]\nscreen_mode = "minimal"\n')),
    "own status line, no title or motion": Setup(
        _config(
            "[ui]\ncompact_mode = true\nshow_timeline = true\nshow_timestamps = false\n"
            '[ui.status_line]\ntype = "command"\ncommand = "echo main · 2 shells"\n'
            "[ui.notifications.title]\nenabled = false\n"
        )
    ),
}
