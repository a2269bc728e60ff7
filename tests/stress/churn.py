"""Start and stop the workspace again and again while sessions come and go."""

import threading

from tests.stress.common import Witnesses
from tests.support.sandbox import Sandbox


def run(chance, count=200):
    with Sandbox() as sandbox:
        witnesses, finished = Witnesses(sandbox, 3), threading.Event()

        def come_and_go():
            while not finished.is_set():
                session = sandbox.open("yes | head -c 20000; cat")
                sandbox.af("kill", session)
                sandbox.af("rm", session)

        churn = threading.Thread(target=come_and_go)
        churn.start()
        try:
            for _ in range(count):
                terminal = sandbox.terminal("af")
                terminal.shows("agent")
                terminal.press(*chance.choices("jkgz", k=chance.randrange(1, 6)))
                if chance.random() < 0.7:
                    terminal.press("q")
                    terminal.shows("[ended 0]")
                terminal.tmux("kill-server")
        finally:
            alive = churn.is_alive()
            finished.set()
            churn.join()
        assert alive, "opening or killing a session failed"
        return witnesses.verify()
