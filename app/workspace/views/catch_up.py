"""What happened while the user was away: each session's turns, and where it stands now."""

from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.view import ViewContext
from agentfactory.app.workspace.views.text import TextView
from agentfactory.core.alerts.text import summary
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.text.display import one_line
from agentfactory.core.text.durations import format_age
from agentfactory.core.turns import results
from agentfactory.core.turns.turn import Turn
from agentfactory.widgets.markdown import opening
from agentfactory.widgets.spans import Spans, justify, truncate
from agentfactory.widgets.status import badge

_WITHOUT_ABSENCE = 24 * 3600.0  # how far back it goes for someone who has never been away


class CatchUp(TextView):
    HINTS = "inbox search next_match previous_match back"

    def __init__(self, context: ViewContext, left_at: float) -> None:
        self._since = left_at or context.fleet.now() - _WITHOUT_ABSENCE
        absence = format_age(context.fleet.now() - left_at) if left_at else "day"
        super().__init__(context, f"In the last {absence}")
        self._news: list[tuple[Session, list[Turn]]] | None = None
        self.pager.show([(("Reading…", "muted"),)])

    @property
    def breadcrumb(self) -> str:
        return "since you left"

    def key_state(self) -> ViewState:
        return super().key_state()._replace(anyone_waiting=bool(self.fleet.waiting()))

    def on_mount(self) -> None:
        self.run_worker(self._read())

    async def _read(self) -> None:
        with self.ui.reporting():
            ended = [each for each in await results.turns(self.engine) if (each.ended_at or 0) > self._since]
            sessions = sorted(
                overview.known_sessions(self.engine, all=True),
                key=lambda each: (not each.needs_user, not each.blocked, -each.since),
            )
            news = [(each, [turn for turn in ended if turn.session == each.id]) for each in sessions]
            self._news = [(each, turns) for each, turns in news if turns or each.since > self._since]
            self.ui.redraw()

    def _rows(self, session: Session, turns: list[Turn], width: int) -> list[Spans]:
        now, (glyph, word, role) = self.fleet.now(), badge(session)
        name = [(f"{glyph} ", role), (one_line(session.address), "bold"), (f"  {word}", role)]
        rows = [justify(name, [(format_age(now - session.since), "muted")], width)]
        if session.reason != "turn-ended" or not session.reply:
            rows.append(truncate([(f"  {summary(session)}", "")], width))
        elif not turns:
            rows.append(truncate([(f"  {opening(session.reply)}", "")], width))
        for turn in turns:
            outcome = (
                (opening(turn.result or ""), "")
                if turn.state == "done"
                else (f"{turn.state}: {one_line(turn.detail)}", "amber")
            )
            age = format_age(now - (turn.ended_at or now))
            rows.append(
                justify([("  > ", "accent"), (one_line(turn.prompt), "muted")], [(age, "muted")], width)
            )
            rows.append(truncate([("    ", ""), outcome], width))
        return [*rows, ()]

    def draw(self) -> None:
        if self._news is not None:
            rows = [
                row
                for session, turns in self._news
                for row in self._rows(session, turns, self.size.width - 4)
            ]
            self.pager.show(rows or [(("Nothing has happened.", "muted"),)])

    @handles("catch_up")
    def do_catch_up(self) -> None:
        self.close()
