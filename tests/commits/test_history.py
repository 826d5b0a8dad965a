import subprocess

import pytest
from packaging.version import Version

from app.settings import Settings
from tests.commits.repositories import FAILS, MODULE
from workers.environments.repositories.git import GitError
from workers.environments.repositories.history import History, declared_name


@pytest.fixture
def history_of(tmp_path):
    return lambda location, **options: History("tally", str(location), tmp_path / "cache", **options)


def test_tags_are_found_in_their_usual_spellings_and_other_packages_tags_are_not(create_repository, history_of):
    repository = create_repository()
    for tag in ("1.0", "v1.1.0", "tally-1.2", "release/1.3", "REL_1_4", "tally/v1.5rc1", "plugin-1.6", "latest"):
        repository.git("tag", tag)
    repository.git("-c", "user.name=A", "-c", "user.email=a@example.org", "tag", "-m", "Annotated", "v2.0")
    wanted = ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5rc1", "2.0"]
    assert history_of(repository.folder).releases == dict.fromkeys(map(Version, wanted), repository.sha())


@pytest.mark.parametrize(
    ("message", "pull", "subject"),
    [
        ("Merge pull request #12 from a/b\n\nAdd up faster", 12, "Add up faster"),
        ("Mend #3, at last (#12)\n\nSee also (#9)", 12, "Mend #3, at last (#12)"),
        ("Backport PR #12 on branch 1.x: Mend it (#40)", 12, "Backport PR #12 on branch 1.x: Mend it (#40)"),
        ("Merge branch 'a'\n\nSee merge request group/tally!12", 12, "Merge branch 'a'"),
        ("Fixes #3", None, "Fixes #3"),
    ],
)
def test_a_commit_names_its_pull_request_and_no_issue(create_repository, history_of, message, pull, subject):
    repository = create_repository()
    commit = history_of(repository.folder).describe(repository.commit(message))
    assert (commit.pull, commit.subject) == (pull, subject)


@pytest.mark.parametrize("name", ["--all", "main~1", "main:setup.py", "@{-1}", "#7", "no-such-branch"])
def test_a_name_is_never_read_as_an_option_or_an_expression(unfixed, history_of, name):
    assert history_of(unfixed.folder).resolve(name) is None


def test_the_base_of_a_merged_pull_request_is_where_it_began(create_repository, history_of):
    repository = create_repository()
    began = repository.sha()
    repository.pull_request(5, "Change it", {MODULE: FAILS})
    history = history_of(repository.folder)
    assert history.base_of(history.resolve("#5")) == began


def test_an_address_is_mirrored_with_its_pull_requests_and_fetched_again_on_demand(unfixed, history_of):
    address = unfixed.folder.as_uri()
    assert history_of(address).main == ("main", unfixed.sha())
    head = unfixed.pull_request(7, "Mend it", {MODULE: ""}, merged=False)
    assert history_of(address).resolve("#7") is None
    assert history_of(address, fresh=True).resolve("#7") == head


def test_reading_a_checkout_runs_none_of_its_hooks_or_filters(unfixed, history_of, tmp_path):
    unfixed.commit("Filter all", {".gitattributes": "* filter=mark diff=mark\n"})
    subprocess.run(["git", "clone", "-q", unfixed.folder, tmp_path / "clone"], check=True)
    for name in ("filter.mark.smudge", "filter.mark.clean", "diff.mark.textconv", "core.fsmonitor"):
        subprocess.run(["git", "-C", tmp_path / "clone", "config", name, f"touch {tmp_path / 'mark'}; cat"], check=True)
    history = history_of(tmp_path / "clone")
    patch = "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x = 1\n"
    with history.git.patched(history.main[1], patch, tmp_path / "cache") as (git, tree):
        assert list(git.contents([git.tree(tree)["new.py"]])) == [b"x = 1\n"]
    assert history.describe(history.main[1]).subject == "Filter all"
    assert not (tmp_path / "mark").exists()


def test_a_folder_that_is_no_repository_and_an_address_that_is_none_say_so(tmp_path):
    with pytest.raises(GitError, match="not a git repository"):
        declared_name(str(tmp_path), tmp_path / "cache")
    with pytest.raises(GitError, match="could not be fetched") as refusal:
        declared_name((tmp_path / "secret-place").as_uri(), tmp_path / "cache")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "text", ["My_Lib=/srv/lib, b=https://example.org/b?x=1", '{"My_Lib": "/srv/lib", "b": "https://example.org/b?x=1"}']
)
def test_repositories_are_set_as_pairs_or_as_json(monkeypatch, text):
    monkeypatch.setenv("REPROBOT_REPOSITORIES", text)
    assert Settings().repositories == {"my-lib": "/srv/lib", "b": "https://example.org/b?x=1"}
