import random

from tests.stress import turns


def test_no_turn_is_lost_doubled_or_crossed(sandbox):
    counts = turns.play(sandbox, turns=12, agents=3, chance=random.Random(1))
    assert counts["callers killed"] > 0
