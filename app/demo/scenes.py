"""What the demo's agents are asked, and what they then do."""

from typing import NamedTuple


class Say(NamedTuple):
    text: str


class Use(NamedTuple):
    tool: str
    subject: str
    outcome: str


class Edit(NamedTuple):
    """It really changes the file, so there is a diff to review."""

    path: str
    old: str
    new: str


class Permit(NamedTuple):
    command: str
    outcome: str


class Choose(NamedTuple):
    question: str
    options: tuple[str, ...]


Step = Say | Use | Edit | Permit | Choose


class Past(NamedTuple):
    """A turn that was over before the demo began. It is only in the conversation."""

    prompt: str
    steps: tuple[Step, ...]
    reply: str


class Scene(NamedTuple):
    name: str
    project: str
    prompt: str
    steps: tuple[Step, ...]
    reply: str
    chores: tuple[Use, ...] = ()  # repeated for a quarter of an hour, before the reply
    head_start: int = 99  # the steps that it has taken when the demo begins
    parent: str = ""
    earlier: tuple[Past, ...] = ()


FILES = {
    "billing/tax.py": '''from decimal import ROUND_HALF_EVEN, Decimal

CENT = Decimal("0.01")


def tax(lines: list[Line], rate: Decimal) -> Decimal:
    """The tax on an invoice, to the cent."""
    return sum(round(line.total * rate, 2) for line in lines)
''',
    "search/index.py": "def rebuild(index: Index) -> None:\n    index.drop()\n    index.fill(products())\n",
    "docs/api.md": "# The API\n\n`GET /orders` returns every order.\n",
    "CHANGELOG.md": "# Changes\n\n## Unreleased\n",
}

_WHY_A_CENT = """Invoice 20417 is a cent off because **tax is rounded on each line**, and the errors add up.

| Lines | Rounded each | Rounded once |
|---|--:|--:|
| 3 at 0.35 | 0.21 | 0.21 |
| 7 at 1.99 | 2.80 | 2.79 |

The cause is in `billing/tax.py`:

```python
return sum(round(line.total * rate, 2) for line in lines)
```"""
_WHY_EMPTY = """Search is empty at 03:00 because the nightly rebuild **drops the index first**.

1. `index.drop()` empties it at once.
2. `index.fill()` then takes about four minutes.

> Last night 212 searches fell into that gap."""
_WHY_SLOW = """The orders page is slow because it scans all **1.2 million** orders for one customer.

```sql
SELECT * FROM orders WHERE customer_id = 42;  -- Seq Scan, 410 ms
```

An index on `customer_id` would fix it."""
_PAGINATION = """The API guide now covers pagination, and its three examples run in the tests.

## What changed

- `GET /orders` is described as **100 orders** and a `next` cursor.
- An example walks through every page:

```python
while page := get("/orders", after=cursor):
    cursor = page["next"]
```

The guide to invoices still says that it returns everything. Shall I fix that too?"""

SCENES = (
    Scene(
        "billing",
        "shop",
        "Fix the rounding of tax on invoices",
        (
            Use("Search", '"round("', "7 matches in 3 files"),
            Use("Read", "billing/tax.py", "8 lines"),
            Say("Each line is rounded before the sum, so a long invoice drifts. Rounding once fixes that."),
            Edit(
                "billing/tax.py",
                "    return sum(round(line.total * rate, 2) for line in lines)\n",
                "    net = sum(line.total for line in lines)\n    return (net * rate).quantize(CENT, ROUND_HALF_EVEN)\n",
            ),
            Use("Run", "pytest tests/billing -q", "48 passed in 1.9s"),
            Say("Now I will replay last year's invoices, to see which totals change."),
        ),
        "Tax is now rounded once per invoice. 31 of last year's invoices change, each by one cent.",
        chores=(Use("Run", "replay-invoices --batch {n}", "500 invoices checked"),),
        earlier=(
            Past(
                "A customer says that the tax on invoice 20417 is a cent off. Why?",
                (Use("Run", "show-invoice 20417", "7 lines"), Use("Read", "billing/tax.py", "8 lines")),
                _WHY_A_CENT,
            ),
        ),
    ),
    Scene(
        "tax-tests",
        "shop",
        "Write property tests for the tax rules",
        (Use("Read", "billing/tax.py", "8 lines"), Say("Splitting a line in two must never change the tax.")),
        "Twelve properties hold.",
        chores=(
            Use("Run", "pytest tests/test_tax.py --seed {n}", "12 passed"),
            Use("Read", "tests/cases/{n}.json", "40 lines"),
        ),
        parent="billing",
    ),
    Scene(
        "search",
        "shop",
        "Rebuild the search index without downtime",
        (
            Use("Read", "search/index.py", "3 lines"),
            Say("The index is dropped before it is filled. I will fill a new one, then swap."),
            Edit(
                "search/index.py",
                "    index.drop()\n    index.fill(products())\n",
                "    fresh = index.sibling()\n    fresh.fill(products())\n    index.swap_with(fresh)\n",
            ),
            Choose("What should happen to the old index?", ("Keep it for a day", "Drop it at once")),
            Use("Run", "pytest tests/search -q", "19 passed in 0.8s"),
        ),
        "The index now rebuilds beside the live one.",
        earlier=(
            Past(
                "Why does search find nothing for a few minutes each night?",
                (Use("Run", "grep -c 'hits=0' search.log", "212"), Use("Read", "search/index.py", "3 lines")),
                _WHY_EMPTY,
            ),
        ),
    ),
    Scene(
        "docs",
        "shop",
        "Document pagination in the API guide",
        (
            Use("Read", "docs/api.md", "3 lines"),
            Edit(
                "docs/api.md",
                "`GET /orders` returns every order.\n",
                "`GET /orders` returns 100 orders and a `next` cursor.\nPass it as `?after=` for the next page.\n",
            ),
            Use("Run", "make doctest", "3 examples passed"),
        ),
        _PAGINATION,
    ),
    Scene(
        "migrate-db",
        "platform",
        "Add an index on orders.customer_id",
        (
            Use("Run", "alembic revision --autogenerate", "created 4f2a_index_orders.py"),
            Say("The migration builds the index concurrently, so it takes no lock."),
            Permit("alembic upgrade head", "upgraded to 4f2a"),
        ),
        "The index is in place. Listing a customer's orders takes 3 ms, down from 410.",
        earlier=(
            Past(
                "Find out why the orders page is slow",
                (Use("Run", "psql -f explain_orders.sql", "Seq Scan on orders"),),
                _WHY_SLOW,
            ),
        ),
    ),
    Scene(
        "release",
        "platform",
        "Prepare the 2.4 release",
        (
            Use("Run", "git log v2.3.0..", "41 commits"),
            Edit("CHANGELOG.md", "## Unreleased\n", "## 2.4.0\n\n- Orders are paginated.\n"),
            *(
                Use("Run", f"tox -e {each}", "passed")
                for each in ("lint", "types", "py311", "py312", "py313", "docs")
            ),
            Use("Run", "python -m build", "shop-2.4.0-py3-none-any.whl"),
            Permit("git push origin v2.4.0", "new tag v2.4.0"),
        ),
        "Version 2.4.0 is tagged and pushed.",
        head_start=2,
    ),
)
