import pytest

from app.catalog import load_catalog
from app.domain.errors import RefusedInput
from app.web.entry_fields import fields_of, issue_of, tidied


def through_a_browser(fields):
    return tidied({name: value.replace("\n", "\r\n") for name, value in fields.items()})


def test_every_shipped_entry_comes_back_from_the_editor_unchanged():
    for issue in load_catalog():
        fields = fields_of(issue)
        assert issue_of(fields) == issue_of(through_a_browser(fields)) == issue


def test_emptied_rows_go_and_the_rest_close_up():
    form = {
        "examples.0": " ",
        "examples.1": "b",
        "fixes.0.summary": "",
        "fixes.2.summary": "c",
        "fixes.2.python": "3.9",
    }
    assert tidied(form) == {"examples.0": "b", "fixes.0.summary": "c", "fixes.0.python": "3.9"}


@pytest.mark.parametrize("rewrites", ["kind = ", 'kind = "rename_name"', '[[rewrites]]\nkind = "unknown"'])
def test_bad_rewrites_are_refused_by_their_fields_name(rewrites):
    with pytest.raises(RefusedInput, match=r"^fixes\.0\.rewrites(?!.*Fill in)"):
        issue_of(through_a_browser(fields_of(load_catalog()[0]) | {"fixes.0.rewrites": rewrites}))


def test_empty_fields_are_named_together():
    with pytest.raises(RefusedInput, match=r"^id: Use only lower-case .* Fill in Package; Cause; Example; Fix\.$"):
        issue_of({"id": "Not a slug", "title": "A title"})
