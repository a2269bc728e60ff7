"""pi's set-ups. Its extensions do what other agents' hooks do."""

from tests.real_agents.setups.setup import FINAL, FORBIDDEN, Setup, move_account, settings

_SETTINGS = ".pi/agent/settings.json"
_KEYS = {"tui.input.submit": "ctrl+j", "tui.input.newLine": "enter", "app.interrupt": ["ctrl+g"]}
_SENDS_BACK = f"""
pi.on("agent_before_settle", async ({{ entries }}) => {{
  if (!existsSync(armed)) return
  rmSync(armed)
  await new Promise((done) => setTimeout(done, 2000))
  const feedback = {{ type: "custom_message", customType: "check", content: "SAY {FINAL}", display: true }}
  return {{ entries: [...entries, feedback], continue: true }}
}})
"""
_REFUSES = f"""
pi.on("input", ({{ text }}, context) => {{
  if (!text.includes("{FORBIDDEN}")) return
  context.ui.notify("not allowed", "error")
  return {{ action: "handled" }}
}})
"""


def _extension(body):
    return lambda lab: lab.seed(
        ".pi/agent/extensions/mine.js",
        f'import {{ existsSync, rmSync }} from "node:fs"\nconst armed = "{lab.root}/armed"\n'
        f"export default function (pi) {{{body}}}\n",
    )


SETUPS = {
    "rebound submit key": Setup(settings(".pi/agent/keybindings.json", _KEYS)),
    "Stop hook": Setup(_extension(_SENDS_BACK), scene="sent_back_to_work"),
    "hook refuses a prompt": Setup(_extension(_REFUSES), scene="refused_prompt"),
    "scrolled view": Setup(scene="scrolled", keys=("PPage", "PPage")),
    "second account": Setup(move_account(".pi/agent", "PI_CODING_AGENT_DIR")),
    "new conversation": Setup(scene="new_conversation", keys=("/new",)),
    "other screen mode": Setup(
        settings(_SETTINGS, {"tuiMode": "regular", "editorPaddingX": 2, "outputPad": 0, "quietStartup": True})
    ),
    "status reports on": Setup(lambda lab: {"PI_PROGRAM_STATUS": "1"}),
}
