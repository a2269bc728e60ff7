"""Delegation over MCP, a pipeline over SSH, result files, and each way that a turn ends."""

import json
import re
import subprocess
from pathlib import Path

from tests.real_agents.lab import PACKAGES, Lab
from tests.real_agents.scenes import CUES
from tests.support import examples
from tests.support.remote import Remote
from tests.support.sandbox import eventually


def tool_results(lab):
    lines = lab.model_log.read_text().split("\n")[:-1]
    return [json.dumps(each["tool_result"]) for each in map(json.loads, lines) if each.get("tool_result")]


def delegation(lab):
    """Claude Code opens Codex and asks it, through af's MCP tools."""
    lead = lab.af(
        "open", "-q", "--harness", "claude-code", "--mcp", "--", "--allowedTools", "mcp__af"
    ).stdout.strip()

    def call(tool, **arguments):
        lab.af("ask", lead, "--timeout", "90s", f"TOOL mcp__af__{tool} {json.dumps(arguments)}")
        return tool_results(lab)[-1]

    call("af_open", harness="codex", name="worker")
    received = call("af_ask", session="worker", prompt="ROLE: EXECUTOR\nSAY the answer is 42")
    [turn] = lab.json("turns", "worker")
    assert (turn["asker"], turn["result"]) == (lead, "the answer is 42"), turn
    assert turn["id"] in received and "the answer is 42" in received, received
    assert lab.json("status", "worker")["parent"] == lead
    assert "worker" not in [each["name"] for each in lab.json("inbox")]
    call("af_close", session="worker")
    assert lab.json("status", "worker")["status"] == "exited"
    return f"Claude Code's model received {received[:300]}"


def pipeline(lab):
    """The docs' script as it stands: Claude Code, Codex over SSH, and OpenCode."""
    folder = examples.repository(lab.home / "src/app")
    with open(lab.home / ".codex/config.toml", "a") as config:
        config.write(f'[projects."{folder}"]\ntrust_level = "trusted"\n')
    lab.seed(".profile", f"PATH={lab.env['PATH']}\n")
    with Remote(lab, "gpu", env={name: value for name, value in lab.env.items() if name[:3] != "AF_"}):
        task = "a cache\nSAY the plan"  # its second line scripts the architect's answer
        argv = ["sh", "-c", examples.pipeline(), "sh", task]
        printed = subprocess.check_output(argv, env=lab.env, cwd=lab.work, text=True, timeout=120)
        turns = [(each["name"], each["host"], each["state"]) for each in lab.json("turns")]
        assert turns == [
            ("architect", "local", "done"),
            ("builder", "gpu", "done"),
            ("critic", "local", "done"),
        ]
        assert printed.count("the plan") == 2, printed
    return f"{turns}, printing {printed!r}"


def endings(lab, harness):
    """Each way that a turn can end, and prompts that an agent would take for commands."""
    first = "filler line\n" * 5400 + "SAY first"
    lab.af("open", "--harness", harness, "--name", "it", "--prompt", first, "--", *CUES[harness].args)

    def ask(prompt, code=0):
        return json.loads(
            lab.af("ask", "it", "--json", "--timeout", "60s", "-", input=prompt, code=code).stdout
        )

    assert lab.af("result", "it", "--timeout", "90s").stdout == "first\n"
    assert [first in prompt for prompt in lab.prompts()] == [True]
    for prompt in ("!touch made", "exit", "/unknown", "read @README", "a\ttab \\"):
        assert ask(prompt)["result"].startswith("Echo"), prompt
    assert not (lab.work / "made").exists()

    lab.af("ask", "it", "--detach", "SLOW 60")
    eventually(lambda: "word3" in lab.af("peek", "it").stdout)
    lab.af("interrupt", "it")
    assert lab.json("result", "it", "--timeout", "20s", code=1)["state"] == "interrupted"
    assert ask("ERR 400", code=1)["state"] == "failed"
    if harness != "pi":  # which asks no permission
        lab.af("ask", "it", "--detach", "RUN touch made")
        eventually(lambda: lab.json("result", "it", code=1)["state"] == "blocked")
        lab.af("answer", "it", "no")
        assert lab.json("result", "it", "--timeout", "20s", code=1)["state"] == "interrupted"

    turn = lab.af("ask", "it", "--detach", "SILENT 3").stdout.strip()
    eventually(lambda: lab.prompts()[-1].strip() == "SILENT 3")
    lab.af("send", "it", "SAY a person's", code=int(harness == "grok"))  # which takes none during a turn
    between = lab.json("result", turn, "--timeout", "30s", code=None)
    assert between["result"] == "Finished thinking." or between["state"] == "interrupted", between

    queued = [lab.af("ask", "it", "--detach", f"SAY {number}").stdout.strip() for number in range(3)]
    assert [lab.af("result", each, "--timeout", "60s").stdout for each in queued] == ["0\n", "1\n", "2\n"]

    lab.af("ask", "it", "--detach", "SILENT 60")
    eventually(lambda: lab.prompts()[-1].strip() == "SILENT 60")
    lab.af("interrupt", "it")
    assert lab.json("result", "it", "--timeout", "20s", code=1)["state"] == "interrupted"
    assert ask("SAY last")["result"] == "last"
    return ", ".join(each["state"] for each in lab.json("turns"))


def files(lab):
    """Gemini has no hook for its reply. The script writes the files that a model would."""
    lab.af("open", "--harness", "gemini", "--name", "it")
    for number in range(2):
        turn = lab.af("ask", "it", "--detach", f"task {number}").stdout.strip()
        prompt = eventually(
            lambda turn=turn: next((each for each in lab.prompts() if turn in each), None), 60
        )
        result, done = map(Path, re.findall(r"/\S+\.(?:result|done)", prompt))
        eventually(lambda: lab.json("result", "it", code=1)["state"] == "quiet")
        result.write_text(f"answer {number}\n")
        done.touch()
        assert lab.af("result", turn, "--timeout", "10s").stdout == f"answer {number}\n"
    lab.af("ask", "it", "ERR 400", "--timeout", "20s", code=1)
    return ", ".join(each["state"] for each in lab.json("turns"))


def main(words):
    chosen = words or ["delegation", "pipeline", "files", "endings"]
    if "endings" in chosen:
        chosen.remove("endings")
        chosen += [f"endings:{each}" for each in PACKAGES if each != "gemini"]
    for name in chosen:
        scenario, *arguments = name.split(":")
        with Lab() as lab:
            try:
                print(f"{name}: ok: {SCENARIOS[scenario](lab, *arguments)}", flush=True)
            except Exception:
                print(lab.af("turns", code=None).stdout)
                for session in lab.json("status", "--all"):
                    print(lab.af("peek", session["id"], code=None).stdout)
                raise


SCENARIOS = {each.__name__: each for each in (delegation, pipeline, files, endings)}
