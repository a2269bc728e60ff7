"""The real agent programs against the mock model: a scratch home, a made-up key, and no network but loopback.

    async def main():
        with Lab() as lab:
            session = lab.af("open", "-q", "--harness", "codex").stdout.strip()
            lab.af("send", session, "SAY hello")

    isolate()  # first: it starts this program again in a network namespace of its own
    anyio.run(main)

`AF_AGENTS` names the npm prefix that holds the agents; the default is `.agents/` in the repository.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.sandbox import Sandbox

_REPOSITORY = Path(__file__).parents[2]
PREFIX = Path(os.environ.get("AF_AGENTS") or _REPOSITORY / ".agents").resolve()
PACKAGES = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.4"),
    "opencode": ("opencode-ai", "1.19.5"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "pi": ("@earendil-works/pi-coding-agent", "1.12.0"),
    "grok": ("@xai-official/grok", "1.0.41"),
    "copilot": ("@github/copilot", "1.0.102"),
    "qwen": ("@qwen-code/qwen-code", "0.35.1"),
}
# A prefix may hold an agent under the name that its package used to have.
_FORMER_PACKAGES = {"pi": "@mariozechner/pi-coding-agent"}
_KEY = "made-up-key-for-the-mock-0123456789"


def installed_version(harness):
    for package in filter(None, [PACKAGES[harness][0], _FORMER_PACKAGES.get(harness)]):
        if (manifest := PREFIX / "node_modules" / package / "package.json").exists():
            return json.loads(manifest.read_text())["version"]
    return None


def is_former_package(harness):
    return not (PREFIX / "node_modules" / PACKAGES[harness][0]).exists()


def install():
    """Installs the pinned versions of any agents that the prefix lacks."""
    if missing := ["@".join(PACKAGES[name]) for name in PACKAGES if not installed_version(name)]:
        subprocess.run(["npm", "install", "--save-exact", "--prefix", PREFIX, *missing], check=True)


def is_isolated():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def isolate():
    """Starts this program again with loopback as its only network interface. Linux only."""
    if not is_isolated():
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        script = 'ip link set lo up && exec "$@"'
        os.execvp("unshare", [*unshare, "sh", "-c", script, "sh", sys.executable, *sys.orig_argv[1:]])


class Lab(Sandbox):
    """A sandbox in which all the agents talk to one mock model, and trust the folder `work`."""

    def __init__(self):
        assert is_isolated(), "call isolate() first"
        super().__init__()
        self.model_log = self.root / "model.jsonl"
        self.model_log.touch()
        self._model = subprocess.Popen(
            [sys.executable, "-m", "tests.real_agents.mock_model", "--port", "0", "--log", self.model_log],
            cwd=_REPOSITORY,
            stdout=subprocess.PIPE,
            text=True,
        )
        url = self._model.stdout.readline().strip()
        (self.root / "tmp").mkdir()
        node = Path(shutil.which("node") or sys.exit("the agents need node on PATH")).parent
        self.env |= {
            "PATH": f"{PREFIX}/node_modules/.bin:{node}:{self.env['PATH']}",
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.root / "tmp"),
            "DO_NOT_TRACK": "1",
        }
        for set_up in (self._claude, self._codex, self._opencode, self._gemini, self._pi):
            set_up(url)
        for set_up in (self._grok, self._copilot, self._qwen):
            set_up(url)

    def enter(self):
        """Gives this process the sandbox's environment, so that an Engine can be opened in it."""
        os.environ.clear()
        os.environ.update(self.env)
        os.chdir(self.work)

    def prompts(self):
        """What the model was asked, in order, less tool results and requests for titles."""
        lines = self.model_log.read_text().split("\n")[:-1]
        return [each["prompt"] for each in map(json.loads, lines) if each.get("prompt") and not each["side"]]

    def seed(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def close(self):
        self._model.kill()
        self._model.communicate()
        super().close()

    def _switch_on(self, names):
        self.env |= dict.fromkeys(names.split(), "1")

    def _claude(self, url):
        self.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": _KEY}
        self._switch_on(
            "DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"
        )
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_KEY[-20:]], "rejected": []},
            "projects": {str(self.work): {"hasTrustDialogAccepted": True}},
        }
        self.seed(".claude.json", state)

    def _codex(self, url):
        self.env["MOCK_API_KEY"] = _KEY
        self.seed(
            ".codex/config.toml",
            'model = "mock-model"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
            'env_key = "MOCK_API_KEY"\nwire_api = "responses"\n'
            f'[projects."{self.work}"]\ntrust_level = "trusted"\n',
        )

    def _opencode(self, url):
        self._switch_on(
            "OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_LSP_DOWNLOAD"
            " OPENCODE_DISABLE_DEFAULT_PLUGINS"
        )
        self.env["npm_config_offline"] = "true"  # or, with a plugin set, it stalls for over a minute
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "name": "Mock",
            "options": {"baseURL": f"{url}/v1", "apiKey": _KEY},
            "models": {"mock-model": {"name": "Mock model"}},
        }
        settings = {
            "model": "mock/mock-model",
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["mock"],
            "permission": {"bash": "ask", "edit": "ask"},
            "provider": {"mock": provider},
        }
        self.seed(".config/opencode/opencode.json", settings)

    def _gemini(self, url):
        self.env |= {
            "GEMINI_API_KEY": _KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_MODEL": "gemini-2.5-flash",
        }
        self.seed(".gemini/trustedFolders.json", {str(self.work): "TRUST_FOLDER"})
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.seed(".gemini/settings.json", settings)

    def _pi(self, url):
        self._switch_on("PI_OFFLINE PI_SKIP_VERSION_CHECK")
        self.env["PI_TELEMETRY"] = "0"
        provider = {
            "baseUrl": f"{url}/v1",
            "api": "openai-completions",
            "apiKey": _KEY,
            "models": [{"id": "mock-model"}],
        }
        self.seed(".pi/agent/models.json", {"providers": {"mock": provider}})
        self.seed(".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": "mock-model"})

    def _grok(self, url):
        self.seed(
            ".grok/config.toml",
            '[cli]\nauto_update = false\n[models]\ndefault = "mock"\n'
            f'[model.mock]\nmodel = "mock-model"\napi_key = "{_KEY}"\nbase_url = "{url}/v1"\n'
            "context_window = 1000000\n"
            # It takes `touch` for harmless, and would not ask.
            '[permission]\nask = ["Bash(touch *)"]\n',
        )

    def _copilot(self, url):
        self.env |= {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": _KEY,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "1000000",
            "COPILOT_MODEL": "mock-model",
            "COPILOT_OFFLINE": "true",
        }
        self.seed(".copilot/config.json", {"trustedFolders": [str(self.work)]})

    def _qwen(self, url):
        # Not by OPENAI_API_KEY, which other agents would read too.
        self.env["MOCK_API_KEY"] = _KEY
        model = {
            "id": "mock-model",
            "baseUrl": f"{url}/v1",
            "envKey": "MOCK_API_KEY",
            "generationConfig": {"contextWindowSize": 1000000},
        }
        settings = {
            "security": {"auth": {"selectedType": "openai"}, "folderTrust": {"enabled": True}},
            "modelProviders": {"openai": [model]},
            "model": {"name": "mock-model"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.seed(".qwen/settings.json", settings)
        self.seed(".qwen/trustedFolders.json", {str(self.work): "TRUST_FOLDER"})
