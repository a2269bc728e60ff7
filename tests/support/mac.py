"""Makes a host look to af's scripts as much like a Mac as Linux can: no /proc, BSD's tools, and bash as sh.

The tools are stand-ins, written from Apple's manuals and sources. `awk` is the real ancestor of Apple's where
Debian's original-awk is installed. `AF_TEST_BASH=PATH` chooses the bash.
"""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from agentfactory.core.hosts.ssh import link
from agentfactory.core.shell import scripts

BASH = os.environ.get("AF_TEST_BASH") or shutil.which("bash")

# In each, `real` is this machine's program of the same name.
_TOOLS = {
    "ps": f'exec {sys.executable} -IS {Path(__file__).with_name("mac_ps.py")} "$@"',
    "date": """[ "$1" != +%s.%N ] || set -- +%s.N; real "$@" """,
    "wc": """printf '%8d\\n' "$(real "$@")" """,
    "tail": """case " $* " in *" -s "* | *" --"?*) echo 'tail: invalid option' >&2; exit 1 ;; esac; exec $real "$@" """,
    "df": """case $1 in *T) exit 1 ;; esac; real "$@" """,
    "stat": r"""
        [ "$1" != -L ] || { follow=-L; shift; }
        [ "$1" = -f ] || { echo "stat: illegal option $1" >&2; exit 1; }
        format=$(printf %s "$2" | sed 's/%z/%s/; s/%Fm/%.9Y/; s/%Fc/%.9Z/; s/%N/%n/; s/%Xp/%f/; s/%l/%h/')
        shift 2
        real $follow -c "$format" "$@"
    """,
    "timeout": "exit 127",
    "sysctl": """case $2 in vm.loadavg) echo '{ 1.50 1.20 1.00 }' ;; hw.memsize) echo 17179869184 ;; esac""",
    "vm_stat": """
        echo 'Mach Virtual Memory Statistics: (page size of 16384 bytes)'
        printf 'Pages %s:     %s.\\n' free 65536 active 500000 inactive 131072 speculative 65536 'wired down' 9
    """,
}


def install_tools(folder):
    for name, script in _TOOLS.items():
        (folder / name).write_text(
            f'#!/bin/sh\nreal={shutil.which(name)}\nreal() {{ $real "$@"; }}\n{script}\n'
        )
        (folder / name).chmod(0o755)
    if awk := shutil.which("original-awk"):
        (folder / "awk").symlink_to(awk)


@contextlib.contextmanager
def scripts_as_on_a_mac():
    """For the engines of this process."""

    def sources(name):
        return {
            each: text.replace("/proc/", "/no-proc/").replace("/bin/sh -s", f"{BASH} --posix -s")
            for each, text in real_sources(name).items()
        }

    real_sources = scripts._sources
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scripts, "_sources", sources)
        patch.setattr(link, "SH", f"{BASH} --posix")
        scripts.load.cache_clear()
        try:
            yield
        finally:
            scripts.load.cache_clear()
