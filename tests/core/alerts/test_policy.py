"""Which sessions are announced, and how loudly."""

from agentfactory.core.alerts.policy import REPLY_DELAY, Alert, AlertPolicy
from agentfactory.core.config.settings import Notify
from agentfactory.core.model.session import Question, Session


def asking(name, text="run ls?", since=10):
    return Session(
        id=name, name=name, status="awaiting-input", reason="permission", question=Question(text), since=since
    )


def replied(name):
    return Session(
        id=name, name=name, status="awaiting-input", reason="turn-ended", reply="Fixed.", seen=False, since=10
    )


def announced(policy, waiting, *, now=20, redrawing=False):
    alert = policy.decide(waiting, now, lambda _: redrawing).alert
    return [each.id for each in alert.sessions] if alert else []


def test_each_request_is_announced_once():
    policy = AlertPolicy(started_at=5)
    assert announced(policy, [asking("old", since=4), asking("a")]) == ["a"]
    assert announced(policy, [asking("a", "run\nls?")]) == []
    assert announced(policy, [asking("a", "run rm?")]) == ["a"]
    assert not policy.decide([], 20, lambda _: False).standing


def test_a_reply_is_held_back_in_case_another_agent_collects_it():
    policy = AlertPolicy(started_at=5)
    decision = policy.decide([replied("a")], 10, lambda _: False)
    assert decision.postponed and not decision.alert
    assert announced(policy, [replied("a")], now=10.1 + REPLY_DELAY) == ["a"]


def test_a_dialog_that_is_redrawn_is_not_announced_again():
    policy = AlertPolicy(started_at=5)
    assert announced(policy, [asking("a")]) == ["a"]
    assert policy.decide([], 20, lambda _: True).standing == {"a"}
    assert announced(policy, [asking("a", "ls?")], redrawing=True) == []


def test_an_alert_names_one_session_or_counts_several():
    one, two = Alert([asking("a")]), Alert([asking("a"), replied("b")])
    assert (one.title, one.body) == ("a asks permission", "run ls?")
    assert (two.title, two.body) == ("2 agents need you", "a, b")


def test_only_a_blocked_agent_interrupts():
    urgent, calm = Alert([asking("a"), replied("b")]), Alert([replied("b")])
    on, off = Notify(), Notify(bell=False, desktop=False)
    assert urgent.rings_bell(on) and urgent.notifies_desktop(on, focused=True)
    assert not calm.rings_bell(on) and not calm.notifies_desktop(on, focused=True)
    assert calm.notifies_desktop(on, focused=False)
    assert not urgent.rings_bell(off) and not urgent.notifies_desktop(off, focused=False)
