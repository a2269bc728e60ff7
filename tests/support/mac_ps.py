"""A Mac's `ps`, for the options that af gives it, made from Linux's /proc."""

import os
import sys
import time

# System Integrity Protection hides the environment of the programs that come with the system.
APPLES_OWN = {b"sh", b"bash", b"dash", b"zsh", b"sleep", b"cat", b"tail"}
KERNEL = {"pid": b"0", "ppid": b"0", "pgid": b"0", "stat": b"Rs", "tty": b"??", "etime": b"99-00:00:00"}


def read(pid, name):
    with open(f"/proc/{pid}/{name}", "rb") as file:
        return file.read()


def elapsed(ticks):
    now = time.clock_gettime(time.CLOCK_BOOTTIME)
    minutes, seconds = divmod(max(0, int(now - ticks / os.sysconf("SC_CLK_TCK"))), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return (b"%02d-%02d:" % (days, hours) if days else b"%02d:" % hours if hours else b"") + b"%02d:%02d" % (
        minutes,
        seconds,
    )


def describe(pid, with_environment):
    name, _, rest = read(pid, "stat").partition(b"(")[2].rpartition(b") ")
    state, parent, group, leader, terminal, *more = rest.split()
    words = read(pid, "cmdline") or b"(%s)" % name
    if with_environment and name not in APPLES_OWN:
        words += read(pid, "environ")
    command = words.rstrip(b"\0").replace(b"\0", b" ").replace(b"\n", b"\\012")
    return {
        "pid": pid.encode(),
        "ppid": parent,
        "pgid": group,
        "stat": state + b"s" * (leader == pid.encode()),
        "tty": b"??" if terminal == b"0" else b"ttys" + terminal,
        "etime": elapsed(int(more[14])),
        "ucomm": name,
        "command": command,
        "args": command,
    }


def main(words):
    columns, pids, flags = [], [each for each in os.listdir("/proc") if each.isdigit()], ""
    while words:
        word = words.pop(0)
        if word == "-o":
            columns.append(words.pop(0).removesuffix("="))
        elif word == "-p":
            pids = [words.pop(0)]
        else:
            flags += word.removeprefix("-")
    assert set(flags) <= set("axwE"), flags
    rows = [KERNEL] if "a" in flags else []
    for pid in pids:
        try:
            rows.append(describe(pid, "E" in flags))
        except OSError:
            continue
    for row in rows:
        sys.stdout.buffer.write(b" ".join(row.get(each, b"kernel_task").rjust(5) for each in columns) + b"\n")
    return not rows


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
