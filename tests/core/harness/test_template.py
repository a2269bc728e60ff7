import contextlib
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.harness.template import MAP_FIELDS, TEXT_FIELDS, TemplateError, render

FIELDS = dict.fromkeys(TEXT_FIELDS, "") | {
    "Name": "it's",
    "Config": {"a": "1", "b-c": "2"},
    "Env": {},
    "Autonomous": False,
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{.Name}} {{ .Config.a }}{{.Config.absent}}", "it's 1"),
        ("{{if .Model}}m{{else if .Name}}n{{else}}o{{end}}", "n"),
        ("{{if .Env}}some{{else}}{{if .Config}}nested{{end}}{{end}}", "nested"),
        ("{{if .Autonomous}}yes{{end}}", ""),
        ("{{.Name | shellquote}}", "'it'\\''s'"),
        ('{{shellquote (printf "%s/%s" .Config.a (index .Config "b-c"))}}', "'1/2'"),
        ('{{.Name | printf "%q 100%%"}}', '"it\'s" 100%'),
        ("a \n {{- `}}` -}} \n b", "a}}b"),
        ('{{"tab\\t\\u00e9\\""}}{{/* unsaid }} */}}', 'tab\té"'),
    ],
)
def test_rendering(source, expected):
    assert render(source, FIELDS) == expected


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{{range .Env}}{{end}}", "'range' is not supported"),
        ("{{.Nmae}}", "no field .Nmae"),
        ("{{if .Model}}", "has no {{end}}"),
        ("{{end}}", "has no {{if}}"),
        ("{{.Name", "not closed"),
        ("{{(.Name}}", "not closed"),
        ("{{.Name)}}", "has no \\("),
        ("{{}}", "expected one value"),
        ('{{printf "%d" .Name}}', "supports %s and %q"),
        ('{{printf "%s"}}', "too few"),
        ("{{.Config}}", "a map is not text"),
        ("{{" + "(" * 500 + "}}", "more than 50"),
    ],
)
def test_anything_else_is_a_clear_error(source, complaint):
    with pytest.raises(TemplateError, match=complaint):
        render(source, FIELDS)


@given(st.text())
def test_shellquote_makes_one_word_of_anything(text):
    assert shlex.split(render("{{shellquote .Name}}", FIELDS | {"Name": text})) == [text]


PARTS = [
    "{{",
    "}}",
    "{{- ",
    " -}}",
    "if ",
    "else",
    "end",
    "(",
    ")",
    "|",
    '"',
    "`",
    "\\",
    " ",
    "%s",
    "printf ",
    "index ",
]


@given(
    st.lists(st.sampled_from([*PARTS, "shellquote ", ".Name", *(f".{name}" for name in MAP_FIELDS)])).map(
        "".join
    )
)
def test_any_text_renders_or_is_a_template_error(source):
    with contextlib.suppress(TemplateError):
        assert isinstance(render(source, FIELDS), str)
