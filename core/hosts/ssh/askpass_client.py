"""What ssh runs as its SSH_ASKPASS: `askpass_client.py SOCKET QUESTION`. It imports nothing of af's."""

import json
import os
import signal
import socket
import sys


def main() -> None:
    asker, hint = os.getppid(), os.environ.get("SSH_ASKPASS_PROMPT", "")
    with socket.socket(socket.AF_UNIX) as af:
        if af.connect_ex(sys.argv[1]):
            sys.exit(1)
        af.sendall(json.dumps([" ".join(sys.argv[2:]), hint]).encode() + b"\n")
        answer = af.makefile("rb").readline()
    if answer:
        sys.stdout.buffer.write(answer)
        return
    # ssh would take no answer for an empty password, and send that to the host.
    if os.getppid() == asker != 1:
        os.kill(asker, signal.SIGTERM)
    sys.exit(1)


if __name__ == "__main__":
    main()
