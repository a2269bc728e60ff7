"""The boundary between Python and the `sh` that runs on hosts is as each script declares it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from agentfactory.core.fleet import runner
from agentfactory.core.harness.catalog import Catalog, builtin_names
from agentfactory.core.model.errors import AfError
from agentfactory.core.shell import scripts

ROOT = Path(__file__).parents[3]
FILES = sorted(path for folder in ("app", "core") for path in (ROOT / folder).rglob("*.sh"))
SCRIPTS = {str(path.relative_to(ROOT)): scripts.load(str(path.with_suffix(""))) for path in FILES}


def composed(script):
    variables = dict.fromkeys(script.variables, "a value")
    return script.compose(variables | dict.fromkeys(script.functions, ""), comments=True)


def harness_scripts():
    files = {harness: Catalog({}).get(harness).files for harness in builtin_names()}
    return {
        f"{each}/{name}": text for each in files for name, text in files[each].items() if name.endswith(".sh")
    }


def bash_3_faults(text, *, comes_on_stdin=True):
    """What a Mac's sh, which is bash 3.2, gets wrong."""
    code = re.sub(r"(?m)^\s*#.*\n|'[^'\n]*'", "", text)
    faults = re.findall(r".*(?<!\) )\b\d<&0", code) if comes_on_stdin else []
    # It ends a substitution at the first parenthesis that balances, even that of a case's pattern.
    for opening in re.finditer(r"\$\(", code):
        depth, end = 1, opening.end()
        while depth and end < len(code):
            depth, end = depth + (code[end] == "(") - (code[end] == ")"), end + 1
        inside = code[opening.start() : end]
        if len(re.findall(r"\bcase\s", inside)) > len(re.findall(r"\besac\b", inside)):
            faults.append(inside)
    return faults


def test_no_script_has_what_bash_3_gets_wrong():
    assert len(bash_3_faults("f() { :; } 4<&0\nx=$(case $y in a) ;; esac)\n(:) 4<&0")) == 2
    texts = {str(path): path.read_text() for path in FILES} | harness_scripts()
    for name in builtin_names():
        harness = Catalog({}).get(name)
        texts[name] = "\n".join(each.find for each in (harness.conversation, harness.keymap) if each)
    # A script that runs on a terminal is an argument of sh.
    faults = {
        name: bash_3_faults(text, comes_on_stdin="/terminal/" not in name) for name, text in texts.items()
    }
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_shellcheck_passes_each_script_as_it_is_composed(tmp_path):
    texts = {name: composed(script) for name, script in SCRIPTS.items()} | harness_scripts()
    for name, text in texts.items():
        (tmp_path / name.replace("/", "-")).write_text(text)
    # SC2034 is an unused variable: no script uses all that the prelude sets.
    options = ["--shell=sh", "--severity=warning", "--exclude=SC2034"]
    done = subprocess.run(["shellcheck", *options, *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_declares_the_replies_that_it_gives_and_uses_its_inputs(name):
    script = SCRIPTS[name]
    code = re.sub(r"(?m)^\s*#.*\n", "", script.source)
    assert set(re.findall(r"\b(?:reply|begin_reply|give_up) ([a-z][a-z-]*)", code)) == script.replies
    assert [each for each in script.variables | script.functions if not re.search(rf"\b{each}\b", code)] == []


@pytest.mark.parametrize("inputs", [{"kind": "-d"}, {"kind": "-d", "path": "/", "other": 1}])
async def test_a_missing_or_unknown_input_runs_nothing(engine, inputs):
    with pytest.raises(TypeError, match=r"path|other"):
        await runner.query(engine.local.host, "fleet/exists", **inputs)


@pytest.mark.parametrize(("body", "cause"), [("reply fine", "replied 'fine'"), ("exit 7", "exit code 7")])
async def test_an_undeclared_reply_is_an_error(rig, body, cause):
    (rig.work / "odd.sh").write_text(f"# Uses: shell/prelude\n# Replies: ok\n{body}\n")
    with pytest.raises(AfError, match=cause):
        await runner.run(rig.host_sessions.host, str(rig.work / "odd"))
