"""Cut the link to a host at random moments of commands."""

from tests.stress.common import Witnesses
from tests.stress.faults import under_fault
from tests.support.relay import Relay
from tests.support.remote import Remote
from tests.support.sandbox import Sandbox


def run(chance, count=100):
    with Sandbox() as sandbox, Remote(sandbox) as remote, Relay(remote.port, round_trip=0.02) as relay:
        remote.reach_by(relay.port)
        witnesses = Witnesses(sandbox, 3, remote)
        return under_fault(
            witnesses,
            chance,
            count,
            lambda: relay.cut(refuse=chance.random() < 0.5),
            relay.resume,
            may_fail=[3, 4],
        )
