import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from agentfactory.core.git.patch import parse
from agentfactory.core.git.review import Comment, review_prompt
from tests.support.repository import Repository

NAMES = st.text('ab "\\\té世-', min_size=1, max_size=6)
LINES = st.lists(
    st.sampled_from(["", "x", "+x", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ x", "a\rb"])
)


@settings(max_examples=25)
@given(st.dictionaries(NAMES, st.tuples(LINES, LINES), min_size=1, max_size=4))
def test_each_line_is_where_git_found_it(files):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repository(folder)
        repo.git("init")
        repo.write({name: "".join(f"{line}\n" for line in old) for name, (old, _) in files.items()})
        repo.git("add", ".")
        repo.write({name: "".join(f"{line}\n" for line in new) for name, (_, new) in files.items()})
        repo.git("-c", "core.quotePath=false", "diff", "--output=.patch")
        parsed = parse((repo.path / ".patch").read_bytes())
    assert {file.path for file in parsed} == {name for name, (old, new) in files.items() if old != new}
    for file in parsed:
        old, new = files[file.path]
        assert file.added - file.removed == len(new) - len(old)
        for line in file.lines():
            assert not line.old or old[line.old - 1] == line.text
            assert not line.new or new[line.new - 1] == line.text


def test_comments_become_one_prompt_in_file_order():
    prompt = review_prompt(
        [
            Comment("b.py", "removed", 7, "    check()", "Keep this."),
            Comment("a.py", "added", 2, "x = 1", "Name it.\nAnd test it."),
            Comment("logo.png", "note", 0, "", "Too large."),
        ]
    )
    assert prompt.split("\n\n")[1:] == [
        "a.py:2\n| x = 1\nName it.\nAnd test it.",
        "b.py:7 (a line that you removed; the number is from before)\n| check()\nKeep this.",
        "logo.png\nToo large.",
    ]
