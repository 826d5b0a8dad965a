"""Candidates and the watch for a fix, with the real sandbox behind the stand-in forums."""

from dataclasses import replace

import pytest

from app.access.callers import Caller
from app.curation import groups
from app.jobs import attempts
from app.reports import lifecycle, queries
from app.store.records import Submission
from tests.commits.repositories import MODULE, WORKS, post_on
from tests.package_index import PYTHON
from tests.reports.samples import POST, take_job
from workers.tasks.runner import JobRunner
from workers.tasks.watching import watch_once

on_issues = pytest.mark.parametrize("site", ["issue"], indirect=True)


@pytest.fixture
def repository(unfixed):
    return unfixed


@pytest.fixture
def service(service, repository, cache_dir):
    changes = {"index_url": repository.index.url, "cache_dir": cache_dir, "pythons": (PYTHON,)}
    changes |= {"open_packages": ("tally",), "repositories": {"tally": str(repository.folder)}}
    return replace(service, settings=service.settings.model_copy(update=changes))


def settle(desk):
    """Returns how many jobs were run."""
    runner, count = JobRunner(desk.service, slice_seconds=None), 0
    desk.work()
    while job_id := attempts.next_due(desk.service):
        runner.run(job_id)
        desk.work()
        count += 1
    return count


@on_issues
def test_a_maintainer_has_a_pull_request_tested_and_a_stranger_cannot(site, desk, repository):
    repository.pull_request(12, "Add up", {MODULE: WORKS}, merged=False)
    thread = site.open(post_on("1.1"))
    site.comment(thread, "@reprobot test #12", author="stranger")
    settle(desk)
    assert "Refuse to add up" in site.replies(thread)[0]
    assert "Candidate" not in site.replies(thread)[0]

    site.comment(thread, "@reprobot test #12", author="maintainer")
    settle(desk)
    [reply] = site.replies(thread)
    assert "**Candidate:** `#12`" in reply
    assert "so this fixes it" in reply

    # Its author may have pushed anything since.
    site.edit(thread, post_on("1.1").replace("[1, 2]", "[1, 3]"))
    desk.work()
    assert desk.reports()[0].case.candidates == ()


@pytest.mark.parametrize("site", ["issue", pytest.param("discourse", marks=pytest.mark.heavy)], indirect=True)
def test_a_new_release_is_tried_once_for_a_group_and_a_fix_updates_every_reply(site, desk, repository):
    desk.configure(bot_announce_fixes=True)
    threads = [site.open(post_on("1.1")) for _ in range(2)]
    settle(desk)
    assert watch_once(desk.service) == 0

    before = desk.reports()
    repository.release("1.2")
    assert (watch_once(desk.service), watch_once(desk.service)) == (1, 0)
    assert desk.reports() == before
    assert settle(desk) == 1
    assert desk.reports() == before

    repository.commit("Add up again (#20)", {MODULE: WORKS})
    repository.release("1.3")
    watch_once(desk.service)
    settle(desk)
    for thread in threads:
        reply, news = site.replies(thread)
        assert "first good 1.3" in reply
        assert news.startswith("tally 1.3 is out")
    assert "1.3" in [each.good for each in groups.get_group(desk.service, before[0].group).boundaries]

    repository.release("1.4")
    site.comment(threads[0], "Thanks!")
    assert (watch_once(desk.service), settle(desk)) == (0, 0)
    assert len(site.replies(threads[0])) == 2


@on_issues
def test_a_watch_waits_behind_every_report_and_by_default_only_edits_the_reply(site, desk, repository):
    thread = site.open(post_on("1.1"))
    settle(desk)
    repository.commit("Add up again", {MODULE: WORKS})
    repository.release("1.2")
    watch_once(desk.service)
    later = lifecycle.submit(desk.service, Submission(text=POST), Caller("someone", trusted=False)).report
    assert take_job(desk.service).job.report_id == later.id
    assert queries.get_report(desk.service, desk.reports()[1].id).status == "done"
    settle(desk)
    [reply] = site.replies(thread)
    assert "first good 1.2" in reply
