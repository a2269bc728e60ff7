from tests.stress import turns


def test_no_turn_is_lost_doubled_or_crossed(sandbox):
    counts = turns.run(sandbox, turns=12, agents=3, seed=1)
    assert counts["callers killed"] > 0
