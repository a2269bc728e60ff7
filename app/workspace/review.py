"""The review screen: what an agent changed, and comments to send back to it."""

from typing import ClassVar

from msgspec import structs
from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Static

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model import Session
from agentfactory.core.ops import changes, reviewing
from agentfactory.core.patch import Comment, FileDiff
from agentfactory.core.text import one_line
from agentfactory.widgets.diff.comment_box import CommentBox
from agentfactory.widgets.diff.cursor import CursorRows
from agentfactory.widgets.diff.files import FileList
from agentfactory.widgets.diff.hunks import Hunks

_FAR = 1 << 30
_SIDE_BY_SIDE_FROM = 100  # columns


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class ReviewScreen(Screen[None]):
    AUTO_FOCUS = "Hunks"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", "Back", id="review.back"),
        # With priority, so that what is typed right after it goes into the comment.
        Binding("c,enter", "comment", "Comment", priority=True, id="review.comment"),
        Binding("s", "send", "Send", id="review.send"),
        Binding("n", "hunk(1)", "Next hunk", id="review.next-hunk"),
        Binding("p", "hunk(-1)", "Previous hunk", show=False, id="review.previous-hunk"),
        Binding("right_square_bracket", "file(1)", "Next file", id="review.next-file"),
        Binding("left_square_bracket", "file(-1)", "Previous file", show=False, id="review.previous-file"),
        Binding("d", "delete", "Delete comment", id="review.delete"),
        Binding("r", "reload", "Reload", id="review.reload"),
        Binding("tab", "app.focus_next", "Files or diff", show=False, id="review.switch"),
        Binding("j,down", "step(1)", "Down", show=False, id="review.down"),
        Binding("k,up", "step(-1)", "Up", show=False, id="review.up"),
        Binding("pagedown,space", "page(1)", "Page down", show=False, id="review.page-down"),
        Binding("pageup", "page(-1)", "Page up", show=False, id="review.page-up"),
        Binding("g,home", f"step({-_FAR})", "Top", show=False, id="review.top"),
        Binding("G,end", f"step({_FAR})", "Bottom", show=False, id="review.bottom"),
        Binding("h,left", "pan(-16)", "Left", show=False, id="review.left"),
        Binding("l,right", "pan(16)", "Right", show=False, id="review.right"),
    ]
    DEFAULT_CSS = """
    ReviewScreen {
        background: $background;
        #summary { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
        #notice { height: 1fr; padding: 0 4; content-align: center middle; text-align: center; color: $foreground 70%; }
        FileList, Hunks {
            border: round $foreground 20%;
            border-title-color: $foreground 70%;
            border-subtitle-color: $foreground 55%;
        }
        FileList:focus, Hunks:focus { border: round $primary; border-title-color: $foreground; }
        FileList { width: 28%; min-width: 30; max-width: 56; }
        &.narrow #panes { layout: vertical; }
        &.narrow FileList { width: 1fr; max-width: 100%; height: auto; max-height: 6; }
    }
    """
    # A send outlives its screen, and a second one would repeat its comments.
    _sending: ClassVar[set[str]] = set()

    def __init__(self, engine: Engine, session: Session) -> None:
        super().__init__()
        self.engine, self.session = engine, session
        self.files: list[FileDiff] = []
        self.comments: list[Comment] = []
        self.file_list, self.hunks, self.box = FileList(), Hunks(), CommentBox()
        self._summary, self._notice = (
            Static(id="summary"),
            Static("Reading the changes…", id="notice", markup=False),
        )
        self._panes = Horizontal(self.file_list, Vertical(self.hunks, self.box), id="panes")
        self._editing: Comment | None = None
        self._on_comment = False

    def compose(self) -> ComposeResult:
        yield from (
            self._summary,
            self._notice,
            self._panes,
            Footer(show_command_palette=False, compact=True),
        )

    def on_mount(self) -> None:
        self._show()
        self.action_reload()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _SIDE_BY_SIDE_FROM, "narrow")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._editing:
            return False
        if action == "delete":
            return bool((here := self.hunks.comment_here()) and here.text)
        if action == "send":
            return bool(self.comments)
        return bool(self.files) or action in ("dismiss", "reload")

    @work(exclusive=True, group="review")
    async def action_reload(self) -> None:
        try:
            self.comments = await reviewing.comments(self.engine, self.session.id)
            files = await changes.changed_files(self.engine, self.session.id)
        except AfError as error:
            self._notice.update(one_line(str(error), 1000))
            if self.files:
                self._complain(error)
        else:
            self._notice.update("Nothing has changed since this session started.")
            # A comment stays in sight even if its file no longer differs.
            reverted = {each.path for each in self.comments} - {file.path for file in files}
            self.files = files + [
                FileDiff(path, "modified", path, 0, 0, False, "", "") for path in sorted(reverted)
            ]
            shown = self.hunks.file.path if self.hunks.file else None
            self.file_list.cursor = next((n for n, file in enumerate(self.files) if file.path == shown), 0)
        self._show()

    def _complain(self, error: AfError, title: str = "") -> None:
        self.app.notify(one_line(str(error), 1000), title=title, severity="error", markup=False)

    def _show(self) -> None:
        files, comments = self.files, self.comments
        self._panes.display, self._notice.display = bool(files), not files
        totals = [
            (f"  {_count(len(files), 'file')} ", "dim"),
            (f" +{sum(file.added for file in files):,}", "$text-success"),
            (f" -{sum(file.removed for file in files):,}", "$text-error"),
        ]
        state = "sending" if self.session.id in self._sending else "to send"
        self._summary.update(
            Content.assemble(
                ("Changes by ", "dim"),
                (one_line(self.session.address), "bold"),
                *(totals if files else ()),
                (f"  ● {_count(len(comments), 'comment')} {state}" * bool(comments), "$text-warning"),
            )
        )
        self.file_list.show(files, comments)
        self._show_file()
        if files and not self.focused:
            self.set_focus(self.hunks)

    def _show_file(self) -> None:
        file = self.files[self.file_list.cursor] if self.files else None
        self.hunks.show(file, self.comments)
        self.hunks.border_title = Content(one_line(file.path, 4096) if file else "")
        self.file_list.border_title = f"File {self.file_list.cursor + 1:,} of {len(self.files):,}"
        self.refresh_bindings()

    @on(CursorRows.Moved)
    def _moved(self, event: CursorRows.Moved) -> None:
        if event.rows is self.file_list:
            self._show_file()
        elif self.check_action("delete", ()) != self._on_comment:
            self._on_comment = not self._on_comment
            self.refresh_bindings()

    @property
    def _rows(self) -> CursorRows:
        return self.file_list if self.focused is self.file_list else self.hunks

    def action_step(self, rows: int) -> None:
        self._rows.step(rows)

    def action_page(self, direction: int) -> None:
        self._rows.step(direction * max(1, self._rows.size.height - 2))

    def action_pan(self, columns: int) -> None:
        self.hunks.pan(columns)

    def action_file(self, direction: int) -> None:
        self.file_list.step(direction)
        self._show_file()

    def action_hunk(self, direction: int) -> None:
        if not self.hunks.to_hunk(direction) and 0 <= self.file_list.cursor + direction < len(self.files):
            self.action_file(direction)
            if direction < 0:
                self.hunks.cursor = self.hunks.count
                if not self.hunks.to_hunk(-1):
                    self.hunks.move_to(0)

    def action_comment(self) -> None:
        if self.focused is self.file_list:
            self.set_focus(self.hunks)
        elif comment := self.hunks.comment_here():
            self._editing = comment
            self.box.edit_comment(comment)
            self.call_after_refresh(self.hunks.step, 0)

    async def _store(self, old: Comment | None, new: Comment | None) -> None:
        try:
            self.comments = await reviewing.replace(self.engine, self.session.id, old, new)
        except AfError as error:
            self.comments = [each for each in (*self.comments, new) if each and each != old]
            self._complain(error, "The comment is not saved")

    @on(CommentBox.Changed)
    async def _save_draft(self) -> None:
        if (old := self._editing) and old.text != (text := self.box.text.strip()):
            self._editing = structs.replace(old, text=text)
            await self._store(old, self._editing if text else None)

    @on(CommentBox.Finished)
    async def _finish_comment(self) -> None:
        await self._save_draft()
        self._editing, self.box.display = None, False
        self.set_focus(self.hunks)
        self._show()

    async def action_delete(self) -> None:
        await self._store(self.hunks.comment_here(), None)
        self._show()

    def action_send(self) -> None:
        if self.session.id not in self._sending:
            self._sending.add(self.session.id)
            self.app.run_worker(self._send(), group="review-send")
            self._show()

    async def _send(self) -> None:
        try:
            sent = await reviewing.send(self.engine, self.session.id)
        except AfError as error:
            self._complain(error, "Your comments are kept")
        else:
            self.comments = [each for each in self.comments if each not in sent]
            self.app.notify(
                f"Sent {_count(len(sent), 'comment')} to {one_line(self.session.name)}", markup=False
            )
        finally:
            self._sending.discard(self.session.id)
        if self.is_attached:
            self._show()
