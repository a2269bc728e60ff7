"""Trying `notify.url` from each host."""

from msgspec import Struct

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, SetupError

# curl's own messages can name the URL, so only its exit code is used.
_CURL_FAILURES = {
    "3": "curl cannot read the URL; check notify.url",
    "5": "the proxy's name is not known there",
    "6": "the server's name is not known there",
    "7": "the server cannot be reached from there",
    "28": "the server did not answer in 10 s",
    "35": "the TLS handshake failed",
    "60": "the server's certificate is not trusted there",
    "127": "curl is missing; install it there",
}


class Trial(Struct, frozen=True):
    host: str
    posted: bool
    problem: str = ""


async def _problem(host_sessions: HostSessions) -> str:
    try:
        await host_sessions.notify_url.give()
        reply = await runner.run(host_sessions.host, "alerts/try_post")
    except AfError as error:
        return str(error)
    if reply.word != "posted":
        return "another af has just removed the URL"
    code, _, status = reply.detail.partition(" ")
    if code != "0":
        return _CURL_FAILURES.get(code, f"curl failed with exit code {code}")
    return "" if status.startswith("2") else f"the server answered with status {status}; check notify.url"


async def try_url(engine: Engine, host: str | None = None) -> list[Trial]:
    """Posts a test from this host, or from each."""
    if not engine.settings.notify.url:
        raise SetupError("notify.url is not set; add it to the config file, which af doctor names")

    async def on(host_sessions: HostSessions) -> Trial:
        problem = await _problem(host_sessions)
        return Trial(host_sessions.host.name, not problem, problem)

    return await gather(on, engine.select_hosts(host))
