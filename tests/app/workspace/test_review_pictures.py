import difflib

import pytest

from agentfactory.core.git import changes
from tests.app.workspace.conftest import fake_fleet  # noqa: F401
from tests.app.workspace.picture import matches, text_of
from tests.app.workspace.test_review import AFTER, BEFORE
from tests.support.rig import until

PATCH = (
    "diff --git a/billing/tax.py b/billing/tax.py\n"
    + "".join(difflib.unified_diff(BEFORE.splitlines(True), AFTER.splitlines(True)))
    + "diff --git a/docs/vat.md b/docs/tax.md\nrename from docs/vat.md\nrename to docs/tax.md\n"
    + "diff --git a/logo.png b/logo.png\nnew file mode 100644\nBinary files /dev/null and b/logo.png differ\n"
    + "diff --git a/rates.txt b/rates.txt\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-DE 19\n"
)


@pytest.mark.parametrize("size", [(60, 15), (150, 40)], ids=["small", "large"])
async def test_the_review(fake_fleet, size, monkeypatch):  # noqa: F811
    async def compare(*_):
        return changes.Changes(PATCH.encode(), "")

    monkeypatch.setattr(changes, "compare", compare)
    fake_fleet.add("billing", "idle")
    async with fake_fleet.workspace(size) as pilot:
        await pilot.press("D")
        await until(lambda: "4 files +5 -5" in text_of(pilot.app))
        await pilot.press(*"j" * 13, "c", *"Raise instead", "enter")
        await until(
            lambda: "┃ Raise instead" in text_of(pilot.app) and "1 comment to send" in text_of(pilot.app)
        )
        await matches(pilot, "review")
        if size == (60, 15):
            pilot.app.theme = "af-dark-256"
            await matches(pilot, "review-256")
            pilot.app.theme = "af-dark"
        await pilot.press("T", "c")
        assert pilot.app.focused.text == "Raise instead"
        await matches(pilot, "review-light")
