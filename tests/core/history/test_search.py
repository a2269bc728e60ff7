"""`af search`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.history.search import search
from agentfactory.core.model.errors import UsageError
from agentfactory.core.sessions import cleanup, termination
from agentfactory.core.store import search_index
from tests.core.conversations.test_with_an_agent import ask, sandbox, start  # noqa: F401


async def found(rig, query):
    return [(each.session, each.text) for each in await search(rig.engine, query)]


async def test_it_finds_what_is_new_each_time_and_nothing_of_a_removed_session(rig):
    filing, hooked = await start(rig), await rig.standin()
    await ask(rig, filing, "SH echo Résumé of the zebra $((6 * 7))")
    assert await found(rig, "resume 42") == [(filing.id, "Résumé of the zebra 42")]
    await ask(rig, hooked, "SH echo 斑马在跑, zebras $((6 * 7))")
    assert [session for session, _ in await found(rig, "ZEB 42")] == [hooked.id, filing.id]
    assert len(await found(rig, "马在")) == 2
    assert await found(rig, "在马") == []

    await termination.close(rig.engine, filing.id)
    (own,) = rig.work.glob("*.jsonl")
    before = own.read_bytes()
    await cleanup.rm(rig.engine, filing.id)
    stored = b"".join(path.read_bytes() for path in rig.sandbox.data.glob("search*"))
    assert b"zebras" in stored and b"sum" not in stored.replace(b"checksum", b"")
    assert await found(rig, "resume") == []
    assert own.read_bytes() == before
    assert {path.stat().st_mode & 0o077 for path in rig.sandbox.data.glob("search*")} == {0}


async def test_a_search_for_nothing_is_refused(engine):
    with pytest.raises(UsageError):
        await search(engine, '" * -')


@given(st.lists(st.text('ab"*():^-+ \0') | st.sampled_from(["NEAR", "OR", "NOT", "text:a"]), min_size=1))
def test_no_word_is_taken_for_the_indexs_own_syntax(words):
    connection = search_index.sqlite3.connect(":memory:")
    connection.executescript(search_index._SCHEMA)
    query = search_index._query(words)
    assert connection.execute("SELECT rowid FROM words WHERE words MATCH ?", (query,)).fetchall() == []
