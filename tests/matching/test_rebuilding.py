"""What a start, or a change to one entry, has to derive again."""

import json
import shutil

import pytest

from app.catalog import CatalogError, load_catalog, memo, outlines
from app.catalog.loading import ENTRIES, load_folder
from app.catalog.outlines import LazyCatalog
from app.domain.failure import Failure
from app.domain.reading import StatedEnvironment
from app.matching import Matcher
from app.matching.retrieval import examples
from app.matching.shipping import derived_afresh
from app.settings import Settings

CHANGED = "httpx-proxies-removed"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ENTRIES / "httpx", tmp_path / "entries")


def calls_to(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda argument: calls.append(argument) or function(argument))
    return calls


def test_lazy_catalog_holds_the_shipped_entries(tmp_path):
    assert tuple(LazyCatalog(tmp_path)) == load_catalog()


def test_first_start_parses_only_the_entry_that_matches(tmp_path, monkeypatch):
    parsed = calls_to(monkeypatch, outlines, "load_entry")
    matcher = Matcher(Settings(encoder="off", cache_dir=tmp_path), LazyCatalog(tmp_path))
    failure = Failure("AttributeError", "'DataFrame' object has no attribute 'append'")
    assert matcher.advise(failure, StatedEnvironment()).matches[0].id == "pandas-append-removed"
    assert [path.stem for path in parsed] == ["pandas-append-removed"]


def test_edited_file_alone_is_parsed_again_and_its_fault_is_named(folder, tmp_path, monkeypatch):
    LazyCatalog(tmp_path, folder)
    parsed, file = calls_to(monkeypatch, outlines, "load_entry"), folder / f"{CHANGED}.toml"
    file.write_text(file.read_text().replace("patterns = [", 'patterns = ["the warp snapped", ', 1))
    assert "the warp snapped" in LazyCatalog(tmp_path, folder).outlines[0].patterns
    assert parsed == [file]
    file.write_text("id = ")
    with pytest.raises(CatalogError, match=CHANGED):
        LazyCatalog(tmp_path, folder)


def test_changed_entry_alone_is_outlined_read_and_encoded_again(folder, encoder, tmp_path, monkeypatch):
    issues = load_folder(folder)
    matcher = Matcher(Settings(cache_dir=tmp_path), lambda: issues)
    monkeypatch.setattr("app.matching.retrieval.encoder.EncoderSource.get", lambda *_: encoder)
    matcher.warm()
    changed = issues[0].model_copy(update={"examples": (*issues[0].examples, "TypeError: the warp snapped")})
    issues = (changed, *issues[1:])
    outlined, read = calls_to(monkeypatch, outlines, "outline_of"), calls_to(monkeypatch, examples, "examples_of")
    encoded = calls_to(monkeypatch, encoder, "encode")
    matcher.warm()
    assert (outlined, read, encoded) == ([changed], [changed], [["the warp snapped"]])


@pytest.mark.parametrize("damage", [lambda text: text[:-2], lambda text: text.replace(b"kept", b"kelp"), lambda _: b""])
def test_damaged_file_is_derived_again(tmp_path, damage):
    path = tmp_path / "memo"
    memo.remembered(path, {"key": lambda: "kept"})
    assert memo.remembered(path, {"key": lambda: "new"}) == {"key": "kept"}
    path.write_bytes(damage(path.read_bytes()))
    assert memo.remembered(path, {"key": lambda: "new"}) == {"key": "new"}


def test_file_from_other_code_is_derived_again(tmp_path, monkeypatch):
    memo.remembered(tmp_path / "memo", {"key": lambda: "kept"})
    monkeypatch.setattr(memo, "_code_digest", lambda: b"a later release")
    assert memo.remembered(tmp_path / "memo", {"key": lambda: "new"}) == {"key": "new"}


def test_unwritable_cache_only_costs_time(folder, tmp_path):
    (tmp_path / "file").touch()
    assert tuple(LazyCatalog(tmp_path / "file", folder)) == load_folder(folder)


def test_shipped_indexes_are_what_the_entries_give_today():
    for name, values in derived_afresh().items():
        is_current = json.loads((memo.SHIPPED / f"{name}.json").read_bytes()) == json.loads(json.dumps(values))
        assert is_current, "Run `reprobot catalog embed`."
