"""Codex's set-ups."""

from tests.real_agents.setups.setup import Setup, hooks, merge, move_account, refusing_hook, stop_hook

_REVIEW = ("Hooks need review", "2")


def _config(text):
    def prepare(lab):
        file = lab.home / ".codex/config.toml"
        file.write_text(f"{file.read_text()}{text}\n")

    return prepare


SETUPS = {
    "vim mode": Setup(_config("[tui]\nvim_mode_default = true"), scene="normal_mode", keys=("Escape",)),
    "rebound submit key": Setup(
        _config('[tui.keymap.composer]\nsubmit = "ctrl-j"\n[tui.keymap.editor]\ninsert_newline = "enter"')
    ),
    "Stop hook": Setup(
        lambda lab: merge(lab, ".codex/hooks.json", hooks("Stop", stop_hook(lab))),
        scene="sent_back_to_work",
        start_up=_REVIEW,
    ),
    "hook refuses a prompt": Setup(
        lambda lab: merge(lab, ".codex/hooks.json", hooks("UserPromptSubmit", refusing_hook(lab))),
        scene="refused_prompt",
        start_up=_REVIEW,
    ),
    "hooks off": Setup(_config("[features]\nhooks = false")),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(move_account(".codex", "CODEX_HOME")),
    "new conversation": Setup(scene="new_conversation", keys=("/clear",)),
    "other screen mode": Setup(args=("--no-alt-screen",)),
    "own status line, no title or motion": Setup(
        _config("[tui]\nanimations = false\nstatus_line = []\nterminal_title = []"), ready="Ask Codex"
    ),
}
