"""The meters in the list and in the detail."""

import pytest

from agentfactory.core.model.meters import Limit, Meters
from tests.app.workspace.fake_fleet import NOW
from tests.app.workspace.picture import matches
from tests.app.workspace.test_pictures import shows

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("size", [(80, 11), (100, 18), (150, 40)], ids=["small", "medium", "large"])
async def test_a_warning_shows_however_little_room_there_is(fake_fleet, size):
    limits = (Limit("5h", 93, NOW + 4000), Limit("7d", 41, NOW + 400_000), Limit("1h", 99, NOW - 1))
    for name, prompt, meters in [
        ("train", "Sweep the learning rate", Meters("gpt-5-codex", 61_000, 258_400, limits)),
        ("billing", "Fix the rounding of tax", Meters("claude-sonnet-4-5", 174_000, 200_000)),
        ("docs", "Describe pagination", Meters("grok-4", 48_200)),
        ("tax-tests", "Write property tests", Meters("gemini-2.5-pro", 90_000, 1_048_576)),
        ("board", "TensorBoard", Meters()),
    ]:
        fake_fleet.add(name, state={"prompt": prompt, "meters": meters})
    async with fake_fleet.workspace(size) as pilot:
        await shows(pilot, "gpt-5-codex", "5h 93%!", "ctx 87%!")
        await matches(pilot, "meters")
        if size[1] == 40:
            await pilot.press("enter")
            await shows(pilot, "23%, 61k tokens of 258k", "93%, resets in 1h", "93% of the 5h limit is used")
            await matches(pilot, "meters-detail")
