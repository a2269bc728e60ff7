"""A session's log."""

import codecs

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.view import ViewContext
from agentfactory.app.workspace.views.text import TextView
from agentfactory.core.logs import log_text
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line
from agentfactory.widgets.pager import Line, split_lines

_FIRST_LINES = 5_000
_MOST_LINES = 50_000


class Logs(TextView):
    SCOPES = (keys.READING, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    OMITS = "type"
    HINTS = "follow search next_match previous_match attach send copy back"
    LABELS = {"copy": "copy"}  # noqa: RUF012
    SEARCH_STEP = -1

    def __init__(self, context: ViewContext, session: Session) -> None:
        super().__init__(context, one_line(session.address), session)
        self._reference = session.reference
        self.pager.show([(("Reading…", "muted"),)])

    @property
    def breadcrumb(self) -> str:
        return "log"

    def on_mount(self) -> None:
        self.run_worker(self._read(follow=False))

    async def _read(self, *, follow: bool) -> None:
        lines: list[Line] = []
        decoder, unfinished, first = codecs.getincrementaldecoder("utf-8")("replace"), "", True
        with self.ui.reporting():
            async for block in log_text.stream_logs(
                self.engine, self._reference, lines=_FIRST_LINES, follow=follow
            ):
                whole, newline, unfinished = (unfinished + decoder.decode(block)).rpartition("\n")
                lines += split_lines(whole + newline) if newline else []
                dropped = max(0, len(lines) - _MOST_LINES)
                del lines[:dropped]
                shown = lines + split_lines(unfinished) if unfinished else lines
                self.pager.show(shown or [(("Nothing yet.", "muted"),)], dropped=dropped)
                if first and not follow:
                    self.pager.jump(len(shown))
                first = False

    @handles("follow")
    def do_follow(self) -> None:
        self.pager.following ^= True
        self.pager.redraw()
        if self.pager.following:
            self.run_worker(self._read(follow=True), exclusive=True)
        else:
            self.workers.cancel_node(self)

    @handles("logs")
    def do_logs(self) -> None:
        self.close()
