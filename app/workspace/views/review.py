"""The review screen: what an agent changed, and comments to send back to it."""

from typing import ClassVar

import anyio
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.comment import CommentBox
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.core.git import changes, comment_store
from agentfactory.core.git.patch import FileDiff
from agentfactory.core.git.review import Comment
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import counted, joined, one_line
from agentfactory.widgets.diff.files import FileList
from agentfactory.widgets.diff.frame import DiffList
from agentfactory.widgets.diff.hunks import Hunks
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.rows import WHEEL_STEP

_SIDE_BY_SIDE_FROM = 100  # columns
_PAN = 16


class Review(View):
    SCOPES = (keys.REVIEW, keys.MOVING, keys.ANYWHERE)
    OMITS = "copy"
    HINTS = "comment send_comments uncomment next_hunk next_file switch reload help back"
    DEFAULT_CSS = """
    Review {
        #notice { height: 1fr; padding: 0 4; content-align: center middle; text-align: center; color: $text-muted; }
        FileList { width: 28%; min-width: 30; max-width: 56; }
        &.narrow Horizontal { layout: vertical; }
        &.narrow FileList { width: 1fr; max-width: 100%; max-height: 25vh; min-height: 3; }
    }
    """
    # The ids of sessions with a send in progress. A send outlives this view, and a second would repeat the
    # comments.
    _sending: ClassVar[set[str]] = set()

    def __init__(self, context: ViewContext, session: Session) -> None:
        super().__init__(context)
        self.session = session
        self.files: list[FileDiff] = []
        self.comments: list[Comment] = []
        self.file_list, self.hunks = FileList(), Hunks()
        self.active: DiffList = self.hunks
        self._notice = Static("Reading the changes…", id="notice", markup=False)
        self._panes = Horizontal(self.file_list, self.hunks)
        self._saving = anyio.Lock()

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, self._notice, self._panes, self.key_bar)

    @property
    def breadcrumb(self) -> str:
        return f"changes by {one_line(self.session.address)}"

    def on_mount(self) -> None:
        self._panes.display = False
        self.do_reload()

    def draw(self) -> None:
        self.set_class(narrow := self.size.width < _SIDE_BY_SIDE_FROM, "narrow")
        self.file_list.styles.height = len(self.files) + 2 if narrow else "1fr"
        self._panes.display, self._notice.display = bool(self.files), not self.files
        self.file_list.show_files(self.files, self.comments)
        self.hunks.show_file(self.files[self.file_list.cursor] if self.files else None, self.comments)
        state = "being sent" if self.session.id in self._sending else "to send"
        unsent = f"● {counted(len(self.comments), 'comment')} {state}" if self.comments else ""
        self.hunks.border_subtitle = Content(joined(unsent, self.hunks.position)).stylize(
            "$warning", 0, len(unsent)
        )
        self.file_list.border_subtitle = self.file_list.position
        for each in (self.file_list, self.hunks):
            each.set_class(each is self.active, "-active")

    def key_state(self) -> ViewState:
        here = self.hunks.comment_here()
        return ViewState(
            has_files=bool(self.files), has_comments=bool(self.comments), on_comment=bool(here and here.text)
        )

    @handles("reload")
    def do_reload(self) -> None:
        self.run_worker(self._read(), exclusive=True)

    async def _read(self) -> None:
        with self.ui.reporting():
            try:
                files = await changes.changed_files(self.engine, self.session.reference)
            except AfError as error:
                if self.files:
                    raise
                self._notice.update(one_line(str(error), 1000))
                return
            self.comments = await comment_store.comments(self.engine, self.session.id)
            self._notice.update("Nothing has changed since this session started.")
            # A comment stays in sight even if its file no longer differs.
            reverted = {each.path for each in self.comments} - {file.path for file in files}
            self.files = files + [FileDiff(path, "modified", path) for path in sorted(reverted)]
        self.ui.redraw()

    def on_menu_picked(self, message: Menu.Picked) -> None:
        assert isinstance(message.menu, DiffList)
        self.active = message.menu
        self.active.move_to(message.index)
        self.ui.redraw()

    def on_menu_wheeled(self, message: Menu.Wheeled) -> None:
        assert isinstance(message.menu, DiffList)
        message.prevent_default()
        message.menu.step(message.step * (WHEEL_STEP if message.menu is self.hunks else 1))
        self.ui.redraw()

    @handles("down")
    def do_down(self) -> None:
        self.active.step(1)

    @handles("up")
    def do_up(self) -> None:
        self.active.step(-1)

    @handles("page_down")
    def do_page_down(self) -> None:
        self.active.step(max(1, self.active.size.height - 2))

    @handles("page_up")
    def do_page_up(self) -> None:
        self.active.step(-max(1, self.active.size.height - 2))

    @handles("first")
    def do_first(self) -> None:
        self.active.move_to(0)

    @handles("last")
    def do_last(self) -> None:
        self.active.move_to(self.active.count)

    @handles("pan_left")
    def do_pan_left(self) -> None:
        self.hunks.pan(-_PAN)

    @handles("pan_right")
    def do_pan_right(self) -> None:
        self.hunks.pan(_PAN)

    @handles("switch")
    def do_switch(self) -> None:
        self.active = self.hunks if self.active is self.file_list else self.file_list

    @handles("next_file")
    def do_next_file(self) -> None:
        self.file_list.step(1)

    @handles("previous_file")
    def do_previous_file(self) -> None:
        self.file_list.step(-1)

    @handles("next_hunk")
    def do_next_hunk(self) -> None:
        if not self.hunks.to_hunk(1):
            self.file_list.step(1)

    @handles("previous_hunk")
    def do_previous_hunk(self) -> None:
        if not self.hunks.to_hunk(-1) and self.file_list.cursor:
            self.file_list.step(-1)
            self.draw()
            self.hunks.to_last_hunk()

    @handles("comment")
    async def do_comment(self) -> None:
        if self.active is self.file_list:
            self.do_switch()
        elif comment := self.hunks.comment_here():
            await self.app.push_screen(CommentBox(self.context, comment, self._save))

    async def _save(self, old: Comment, new: Comment | None) -> None:
        async with self._saving:
            self.comments = await comment_store.replace(
                self.engine, self.session.id, old, new if new and new.text else None
            )
        self.ui.redraw()

    @handles("uncomment")
    async def do_uncomment(self) -> None:
        if comment := self.hunks.comment_here():
            await self._save(comment, None)

    @handles("send_comments")
    def do_send_comments(self) -> None:
        if self.session.id not in self._sending:
            self._sending.add(self.session.id)
            self.ui.spawn(self._send())

    async def _send(self) -> None:
        try:
            async with self._saving:  # wait for the last edit to be saved
                pass
            sent = await comment_store.send(self.engine, self.session.id)
        except AfError as error:
            self.ui.show_toast(
                one_line(str(error), 600), "error", "Your comments are kept" if self.comments else ""
            )
        else:
            self.comments = [each for each in self.comments if each not in sent]
            self.ui.show_toast(f"Sent {counted(len(sent), 'comment')} to {one_line(self.session.name)}.")
        finally:
            self._sending.discard(self.session.id)
        self.ui.redraw()
