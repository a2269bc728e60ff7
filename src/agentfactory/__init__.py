"""AgentFactory: run many coding agents at once.

async with agentfactory.connect() as fleet:
    agent = await fleet.open(harness="codex")
    print((await fleet.ask(agent.id, "What does this repository do?")).result)
"""

TYPE_CHECKING = False  # `typing` takes longer to import than a short command has to spare

if TYPE_CHECKING:
    from agentfactory.library import *  # noqa: F403
else:
    # Every run of `af` imports this package, and most need little of it.
    def __getattr__(name: str) -> object:
        import importlib

        # Python asks here before it imports a submodule by `from agentfactory import ...`.
        if name not in ("app", "core", "widgets", "library"):
            library = importlib.import_module("agentfactory.library")
            if name == "__all__" or name in library.__all__:
                return getattr(library, name)
        raise AttributeError(f"module 'agentfactory' has no attribute {name!r}")
