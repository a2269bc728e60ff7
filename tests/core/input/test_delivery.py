"""A prompt arrives once and whole, and never lands in a dialog or a draft."""

import anyio
import pytest

from agentfactory.core.fleet.finder import find
from agentfactory.core.input import answers, confirmation, delivery, interrupts
from agentfactory.core.input.delivery import NotFreeError
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.monitor import waits
from agentfactory.core.sessions import termination
from tests.support.marks import local_only
from tests.support.programs import raw_reader
from tests.support.rig import until
from tests.support.sandbox import TMUX, eventually


async def say(rig, agent, text, **options):
    receipt = await delivery.send(rig.engine, agent.id, text, **options)
    await waits.wait(rig.engine, agent.id, timeout=30)
    return receipt


async def test_awkward_text_arrives_as_typed(rig):
    agent = await rig.standin()
    texts = [
        "x = 1;",
        "Enter",
        "-R",
        "#{pid} ~ $HOME \\",
        "héllo 世界",
        "one\n\n  two\nthree",
        "é世🙂 " * 9600,
    ]
    for text in texts:
        assert (await say(rig, agent, text)).confirmed
    assert rig.received(agent) == texts


async def test_nothing_in_a_text_acts_as_a_key(rig):
    got = rig.work / "got"
    reader = await rig.open(raw_reader(got))
    await rig.shows(reader, "listening")
    receipt = await delivery.send(rig.engine, reader.id, "a\x1b[201~\rb\x03\x9bc\td")
    await until(lambda: got.read_bytes().endswith(b"\r"))
    assert got.read_text().removesuffix("\n") == "\x1b[200~a␛[201~\nb␃\ufffdc\td\x1b[201~"
    assert not receipt.confirmed


@local_only
async def test_a_text_in_chunks_is_still_one_prompt(rig):
    rig.engine.catalog.get("stand-in").delivery.chunk = 50
    agent = await rig.standin()
    text = "\n".join(f"line {n} " + "wide " * (n % 30) for n in range(400))
    await say(rig, agent, text)
    assert rig.received(agent) == [text]
    assert rig.tmux("list-buffers") == ""


@local_only
async def test_an_agent_that_shows_nothing_is_not_sent_to_twice(rig):
    agent = await rig.standin()
    assert (await say(rig, agent, "DEAF 2.5")).confirmed
    assert (await rig.now(agent)).reply == "Echo: DEAF 2.5"
    assert rig.received(agent) == ["DEAF 2.5"]


@local_only
async def test_a_prompt_that_is_not_taken_is_an_error_and_gets_no_second_enter(rig, monkeypatch):
    monkeypatch.setattr(confirmation, "_CONFIRM_TIMEOUT", 0.5)
    rig.engine.catalog.get("stand-in").delivery.rewrite.clear()
    agent = await rig.standin()
    with pytest.raises(AfError, match="has not confirmed"):
        await delivery.send(rig.engine, agent.id, "look at @READ")
    await rig.shows(agent, "@READ-completed")
    assert rig.received(agent) == []


async def test_a_draft_survives(rig):
    agent = await rig.standin()
    await rig.becomes(agent, "idle")
    rig.tmux("send-keys", "-t", f"=af-{agent.id}:", "-l", "abc")
    await rig.shows(agent, "❯ abc")
    with pytest.raises(NotFreeError, match="draft"):
        await delivery.send(rig.engine, agent.id, "xyz")
    with pytest.raises(NotFreeError, match="draft"):
        await delivery.send(rig.engine, agent.id, "")
    await say(rig, agent, "", force=True)
    assert rig.received(agent) == ["abc"]


@local_only
async def test_text_typed_without_enter_can_be_added_to(rig):
    agent = await rig.standin()
    await delivery.send(rig.engine, agent.id, "abc", enter=False)
    await say(rig, agent, "def")
    assert rig.received(agent) == ["abcdef"]


@pytest.mark.parametrize("how", ["attach", "keys"])
def test_text_left_by_a_send_is_a_persons_once_one_could_have_typed(sandbox, how):
    session = sandbox.af("open", "-q", "--harness", "stand-in").stdout.strip()
    sandbox.af("send", "--no-enter", session, "abc")
    if how == "attach":
        terminal = sandbox.terminal(f"{TMUX} -L {sandbox.socket} attach -t af-{session}")
        terminal.shows("❯ abc")
        eventually(lambda: " attached " in (sandbox.data / "sessions" / session / "events").read_text())
        terminal.press("C-b", "d")
        terminal.shows("[ended 0]")
    else:
        sandbox.tmux("send-keys", "-t", f"=af-{session}:", "-l", "!")
        eventually(lambda: "abc!" in sandbox.af("peek", session).stdout)
    assert "unsent draft" in sandbox.af("send", session, "xyz", code=1).stderr


async def test_a_draft_begun_after_the_look_is_caught_on_the_host(rig):
    agent = await rig.standin()
    await rig.becomes(agent, "idle")
    handle = await find(rig.engine, agent.id, fresh=True)
    rig.tmux("send-keys", "-t", f"=af-{agent.id}:", "-l", "abc")
    await until(lambda: "❯ abc" in rig.tmux("capture-pane", "-p", "-t", f"=af-{agent.id}:"))
    with pytest.raises(NotFreeError, match="draft"):
        await delivery.deliver(rig.engine, handle, "xyz")
    assert "xyz" not in await rig.shows(agent, "❯ abc")


@pytest.mark.parametrize("mode", ["-echo", "-echo -icanon"])
async def test_text_that_the_program_hides_is_not_stored(rig, mode):
    session = await rig.open(f"stty {mode}; echo Key:; read key; stty sane; echo ${{#key}} letters; cat")
    await rig.shows(session, "Key:")
    assert (await delivery.send(rig.engine, session.id, "hunter2")).hidden
    await rig.shows(session, "7 letters")
    assert not (await delivery.send(rig.engine, session.id, "in the open")).hidden
    assert (await rig.now(session)).doing == "in the open"
    files = [path for folder in {rig.data, rig.sandbox.data} for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


@local_only
async def test_text_that_a_program_draws_itself_is_no_secret(rig):
    session = await rig.open("stty -echo -icanon; echo ready; cat")
    await rig.shows(session, "ready")
    assert not (await delivery.send(rig.engine, session.id, "hello there")).hidden
    assert (await rig.now(session)).doing == "hello there"


def test_a_password_is_never_made_a_turn(sandbox):
    session = sandbox.open("stty -echo; printf Password:; read x")
    sandbox.af("wait", session, "--for", "awaiting-input")
    assert "af send" in sandbox.af("ask", session, "hunter2", code=1).stderr
    assert sandbox.json("turns") == []


async def test_a_trust_dialog_gets_no_key(rig):
    agent = await rig.standin("--trust")
    with pytest.raises(NotFreeError, match="trust this folder"):
        await delivery.send(rig.engine, agent.id, "hello")
    assert rig.received(agent, "answer") == []
    await answers.answer(rig.engine, agent.id, "yes")
    await say(rig, agent, "hello")
    assert rig.received(agent) == ["hello"]


@local_only
async def test_commands_and_popups(rig):
    agent = await rig.standin()
    for text in ("/compact", "$skill"):
        await say(rig, agent, text)
    for text in ("!rm x", "exit", "see @name"):
        await say(rig, agent, text, literal=True)
    await delivery.send(rig.engine, agent.id, "!rm y", enter=False, literal=True)
    await say(rig, agent, "")
    assert rig.received(agent) == ["/compact", "$skill ", " !rm x", "exit.", "see @name ", " !rm y"]
    assert rig.received(agent, "shell") == []


async def test_a_line_too_long_for_the_terminal_is_refused(rig):
    reader = await rig.open("echo listening; cat > got")
    await rig.shows(reader, "listening")
    with pytest.raises(AfError, match="cuts"):
        await delivery.send(rig.engine, reader.id, "x" * 10_000)
    with pytest.raises(UsageError, match="4 MiB"):
        await delivery.send(rig.engine, reader.id, "x\n" * delivery.MAX_PROMPT)
    await delivery.send(rig.engine, reader.id, "short")
    assert await until((rig.work / "got").read_text) == "short\n"


async def test_neither_a_send_nor_a_close_approves_a_dialog(rig):
    agent = await rig.standin("RUN rm -rf build")
    await rig.becomes(agent, "awaiting-input", "permission")
    with pytest.raises(NotFreeError, match="rm -rf build"):
        await delivery.send(rig.engine, agent.id, "1")
    assert not (await termination.close(rig.engine, agent.id)).session.live
    assert rig.received(agent, "answer") == []


async def test_a_dialog_that_opens_after_the_look_is_caught_on_the_host(rig):
    agent = await rig.standin()
    await rig.becomes(agent, "idle")
    handle = await find(rig.engine, agent.id, fresh=True)
    rig.tmux("send-keys", "-t", f"=af-{agent.id}:", "RUN make", "Enter")
    await until(lambda: "enter to confirm" in rig.tmux("capture-pane", "-p", "-t", f"=af-{agent.id}:"))
    with pytest.raises(NotFreeError, match="just opened"):
        await delivery.deliver(rig.engine, handle, "hello")
    assert rig.received(agent, "answer") == []


async def test_senders_at_once_give_whole_prompts(rig):
    agent = await rig.standin()
    texts = [f"{name} " * 300 for name in ("one", "two", "three")]
    async with anyio.create_task_group() as tasks:
        for text in texts:
            tasks.start_soon(delivery.send, rig.engine, agent.id, text)
    await until(lambda: len(rig.received(agent)) == 3)
    assert sorted(rig.received(agent)) == sorted(texts)


@local_only
async def test_a_busy_agent_queues_and_wait_covers_both_turns(rig):
    agent = await rig.standin()
    await delivery.send(rig.engine, agent.id, "SLOW 1.5")
    await say(rig, agent, "SAY second")
    assert (await rig.now(agent)).reply == "second"


async def test_an_agent_that_exits_just_before_the_paste_harms_no_other(rig):
    other, doomed = await rig.open("cat"), await rig.open("until [ -e go ]; do sleep 0.02; done")
    handle = await find(rig.engine, doomed.id, fresh=True)
    (rig.work / "go").touch()
    await until(lambda: rig.tmux("list-panes", "-t", f"=af-{doomed.id}:", "-F", "#{pane_dead}") != "0\n")
    with pytest.raises(AfError, match="ended"):
        await delivery.deliver(rig.engine, handle, "hello")
    assert (await rig.now(other)).live


async def test_a_tag_is_delivered_once(rig):
    agent = await rig.standin()
    handle = await find(rig.engine, agent.id, fresh=True)
    await delivery.deliver(rig.engine, handle, "hello", tag="first")
    with pytest.raises(AfError, match="already"):
        await delivery.deliver(rig.engine, handle, "hello", tag="first")
    assert rig.received(agent) == ["hello"]


async def test_an_interrupt_leaves_the_composer_free(rig):
    agent = await rig.standin()
    await rig.becomes(agent, "idle")
    assert not await interrupts.interrupt(rig.engine, agent.id)
    await delivery.send(rig.engine, agent.id, "PONDER this")
    await rig.shows(agent, "Working")
    assert await interrupts.interrupt(rig.engine, agent.id)
    await say(rig, agent, "next")
    assert rig.received(agent) == ["PONDER this", "next"]
