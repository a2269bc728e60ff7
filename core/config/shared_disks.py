"""A data folder on a network disk, as in a cluster's shared home, is split by machine.

Otherwise each machine would take the others' sessions for failed, and SQLite's WAL works on one machine only.
"""

import os
import re

_SHARED = (
    "nfs",
    "nfs4",
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "cifs",
    "smb3",
    "afs",
    "panfs",
    "wekafs",
    "fuse.glusterfs",
)


def common_folder(folder: str) -> str:
    """The data folder as it was given."""
    return re.sub(r"/machines/[^/]+\Z", "", folder)


def own_folder(folder: str, filesystem: str, machine: str) -> str:
    return f"{common_folder(folder)}/machines/{machine}" if filesystem in _SHARED else folder


def filesystem_of(folder: str, mounts: str = "/proc/self/mounts") -> str:
    """The kind of disk that a folder of this machine is on, or will be. Empty where there is no /proc."""
    try:
        with open(mounts, errors="surrogateescape") as file:
            table = [line.split(" ") for line in file]
    except OSError:
        return ""
    path = os.path.realpath(folder) + "/"
    kinds = {point.replace("\\040", " ").rstrip("/") + "/": kind for _, point, kind, *_ in table}
    return kinds.get(max(filter(path.startswith, kinds), key=len, default=""), "")
