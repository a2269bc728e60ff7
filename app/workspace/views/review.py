"""The review screen: what an agent changed, and comments to send back to it."""

from typing import ClassVar

import anyio
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.comment import CommentBox
from agentfactory.app.workspace.views.view import View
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
_NEED_FILES = {key.action for key in (*keys.REVIEW.keys, *keys.MOVING.keys)} - {"reload"}


class Review(View):
    SCOPES = (keys.REVIEW, keys.MOVING, keys.ANYWHERE)
    HINTS = "comment send_comments uncomment next_hunk next_file switch reload help back"
    DEFAULT_CSS = """
    Review {
        #notice { height: 1fr; padding: 0 4; content-align: center middle; text-align: center; color: $text-muted; }
        FileList { width: 28%; min-width: 30; max-width: 56; }
        &.narrow Horizontal { layout: vertical; }
        &.narrow FileList { width: 1fr; max-width: 100%; max-height: 25vh; min-height: 3; }
    }
    """
    # A send outlives its screen, and a second one would repeat its comments.
    _sending: ClassVar[set[str]] = set()

    def __init__(self, session: Session) -> None:
        super().__init__()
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
    def place(self) -> str:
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
        self.hunks.border_subtitle = Content(joined(unsent, self.hunks.place)).stylize(
            "$warning", 0, len(unsent)
        )
        self.file_list.border_subtitle = self.file_list.place
        for each in (self.file_list, self.hunks):
            each.set_class(each is self.active, "-active")

    def offers(self, action: str) -> bool:
        if action == "uncomment":
            return bool((here := self.hunks.comment_here()) and here.text)
        if action == "send_comments":
            return bool(self.comments)
        return bool(self.files) if action in _NEED_FILES else super().offers(action)

    def has(self, action: str) -> bool:
        return action != "copy" and super().has(action)

    def do_reload(self) -> None:
        self.run_worker(self._read(), exclusive=True)

    async def _read(self) -> None:
        with self.app.reporting():
            try:
                files = await changes.changed_files(self.app.engine, self.session.reference)
            except AfError as error:
                if self.files:
                    raise
                self._notice.update(one_line(str(error), 1000))
                return
            self.comments = await comment_store.comments(self.app.engine, self.session.id)
            self._notice.update("Nothing has changed since this session started.")
            # A comment stays in sight even if its file no longer differs.
            reverted = {each.path for each in self.comments} - {file.path for file in files}
            self.files = files + [FileDiff(path, "modified", path) for path in sorted(reverted)]
        self.app.redraw()

    def on_menu_picked(self, message: Menu.Picked) -> None:
        assert isinstance(message.menu, DiffList)
        self.active = message.menu
        self.active.move_to(message.index)
        self.app.redraw()

    def on_menu_wheeled(self, message: Menu.Wheeled) -> None:
        assert isinstance(message.menu, DiffList)
        message.prevent_default()
        message.menu.step(message.step * (WHEEL_STEP if message.menu is self.hunks else 1))
        self.app.redraw()

    def do_down(self) -> None:
        self.active.step(1)

    def do_up(self) -> None:
        self.active.step(-1)

    def do_page_down(self) -> None:
        self.active.step(max(1, self.active.size.height - 2))

    def do_page_up(self) -> None:
        self.active.step(-max(1, self.active.size.height - 2))

    def do_first(self) -> None:
        self.active.move_to(0)

    def do_last(self) -> None:
        self.active.move_to(self.active.count)

    def do_pan_left(self) -> None:
        self.hunks.pan(-_PAN)

    def do_pan_right(self) -> None:
        self.hunks.pan(_PAN)

    def do_switch(self) -> None:
        self.active = self.hunks if self.active is self.file_list else self.file_list

    def do_next_file(self) -> None:
        self.file_list.step(1)

    def do_previous_file(self) -> None:
        self.file_list.step(-1)

    def do_next_hunk(self) -> None:
        if not self.hunks.to_hunk(1):
            self.file_list.step(1)

    def do_previous_hunk(self) -> None:
        if not self.hunks.to_hunk(-1) and self.file_list.cursor:
            self.file_list.step(-1)
            self.draw()
            self.hunks.to_last_hunk()

    async def do_comment(self) -> None:
        if self.active is self.file_list:
            self.do_switch()
        elif comment := self.hunks.comment_here():
            await self.app.push_screen(CommentBox(comment, self._save))

    async def _save(self, old: Comment, new: Comment | None) -> None:
        async with self._saving:
            self.comments = await comment_store.replace(
                self.app.engine, self.session.id, old, new if new and new.text else None
            )
        self.app.redraw()

    async def do_uncomment(self) -> None:
        if comment := self.hunks.comment_here():
            await self._save(comment, None)

    def do_send_comments(self) -> None:
        if self.session.id not in self._sending:
            self._sending.add(self.session.id)
            self.app.spawn(self._send())

    async def _send(self) -> None:
        app = self.app
        try:
            async with self._saving:  # the last keystroke's save comes first
                pass
            sent = await comment_store.send(self.app.engine, self.session.id)
        except AfError as error:
            app.say(one_line(str(error), 600), "error", "Your comments are kept" if self.comments else "")
        else:
            self.comments = [each for each in self.comments if each not in sent]
            app.say(f"Sent {counted(len(sent), 'comment')} to {one_line(self.session.name)}.")
        finally:
            self._sending.discard(self.session.id)
        app.redraw()
