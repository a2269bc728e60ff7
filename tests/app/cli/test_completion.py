"""Tab, pressed in each real shell."""

import shutil

import pytest

SHELLS = {
    "bash": ("bash --norc", 'eval "$(af completion bash)"'),
    "zsh": ("zsh -f", "autoload -U compinit; compinit -u -D; source <(af completion zsh)"),
    "fish": ("fish --no-config", "set fish_autosuggestion_enabled 0; af completion fish | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(sandbox, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    sandbox.open("cat", "--name", "big task")
    sandbox.af("define", "reviewer", "--cmd", "cat")
    (sandbox.work / "folder").mkdir()
    start, setup = SHELLS[shell]
    terminal = sandbox.terminal(start)
    terminal.type(f"{setup}; echo re''ady\r")
    terminal.shows("ready")
    for typed, completed in {
        "af inter": "af interrupt",
        "af peek bi": r"af peek big\ task",
        "af open rev": "af open reviewer",
        "af open --harness open": "af open --harness opencode",
        "af logs x --fol": "af logs x --follow",
        "af open -C fo": "af open -C folder/",
    }.items():
        terminal.type(f"{typed}\t")
        terminal.shows(completed)
        terminal.press("C-u")


def test_completion_is_silent_when_af_is_broken(sandbox):
    sandbox.config.write_text("detect: perhaps\n")
    done = sandbox.af("__complete", "peek", "")
    assert (done.stdout, done.stderr) == ("", "")
