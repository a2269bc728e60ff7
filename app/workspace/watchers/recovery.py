"""The offer to bring back what a reboot or a crash ended. Nothing is restored unasked."""

from agentfactory.app.workspace.interfaces import Ui
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.session import Session
from agentfactory.core.sessions import recovery
from agentfactory.core.text.display import counted, one_line
from agentfactory.widgets.spans import Span


class Recovery:
    def __init__(self, engine: Engine, keymap: Keymap, ui: Ui) -> None:
        self._engine = engine
        self._keymap = keymap
        self._ui = ui
        self.restorable: list[Session] = []
        self._declined: set[str] = set()
        self._restoring = False

    async def update(self) -> None:
        await self._engine.load(live=False)
        self.restorable = recovery.known_restorable(self._engine)

    def offer(self) -> list[Span]:
        """The banner that offers to restore sessions, or nothing."""
        names = one_line(", ".join(each.address for each in self.restorable))
        if self._restoring and self.restorable:
            return [(" Restoring, one at a time: ", "bold blue"), (names, "")]
        if all(each.id in self._declined for each in self.restorable):
            return []
        count = counted(len(self.restorable), "agent")
        key = self._keymap.main_key("restore")
        return [
            (f" {key} ", "bold accent"),
            (f"restores {count} cut off by a restart: ", "bold amber"),
            (names, ""),
        ]

    def decline(self) -> None:
        self._declined |= {each.id for each in self.restorable}

    async def restore(self) -> None:
        def progress(outcome: recovery.Restoration) -> None:
            self.restorable = recovery.known_restorable(self._engine)
            if outcome.error:
                self._ui.show_toast(outcome.error, "error")
            self._ui.fleet_changed()

        if self._restoring:
            return
        self._restoring = True
        self._ui.redraw()
        try:
            if not await recovery.restore(self._engine, progress=progress):
                self._ui.show_toast("No agent was cut off, so there is nothing to restore.")
        finally:
            self._restoring = False
            self._ui.redraw()
