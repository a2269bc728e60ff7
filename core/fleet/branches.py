"""The branch of an agent that has moved to a worktree of its own. The host is asked once for each move."""

import re
import shlex
from typing import TYPE_CHECKING

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.reported_folders import ReportedFolders
from agentfactory.core.store.records import Record

if TYPE_CHECKING:
    from agentfactory.core.fleet.host_sessions import HostSessions


async def _ask(host_sessions: "HostSessions", roots: dict[str, str]) -> dict[str, str]:
    folders = await ReportedFolders(host_sessions).read(roots)
    calls = [shlex.join(["locate", each, roots[each], "\n".join(folders[each])]) for each in folders]
    reply = await runner.query(host_sessions.host, "git/branches", locate_each="\n".join(calls))
    return dict(re.findall(r"(?m)^(\w+) (\S*)$", reply.text))


async def follow_moves(host_sessions: "HostSessions") -> bool:
    """True if any state has changed."""
    records, folders, roots = host_sessions.records, {}, {}
    for each, record in records.items():
        activity, checkout = record.state.activity, record.recipe.checkout
        if checkout and activity.folder != activity.located:
            folders[each] = activity.folder
            if activity.folder != record.recipe.spec.work_dir:
                roots[each] = checkout.root
    branches = await _ask(host_sessions, roots) if roots else {}
    for each in folders.keys() & records.keys():
        state = records[each].state.copy()
        state.activity.located, state.activity.branch = folders[each], branches.get(each)
        host_sessions.cache.put(Record(records[each].recipe, state))
    return bool(folders)
