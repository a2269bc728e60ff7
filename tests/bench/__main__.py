"""`python -m tests.bench [SECTION…]` prints Markdown tables. Each `bench_SECTION.py` has an async `run`."""

import importlib
import sys
from pathlib import Path

import anyio

from tests.bench.common import heading

sections = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
if unknown := set(sys.argv[1:]) - set(sections):
    sys.exit(f"no section {', '.join(unknown)}; choose from {', '.join(sections)}")
for section in sys.argv[1:] or sections:
    if section != "wide":
        heading(section)
    anyio.run(importlib.import_module(f"tests.bench.bench_{section}").run)
