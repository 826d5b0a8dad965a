import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import product

from alembic import command
from alembic.config import Config
from sqlalchemy import event

from app.domain.action import ActionKind
from app.domain.findings import Blame, Boundary, Change, Findings, Verdict
from app.settings import Settings
from app.store import drafts, reports, votes
from app.store.database import MIGRATIONS, Database
from app.store.grouping import groups, membership
from app.store.grouping.groups import GroupFilter, GroupOrder
from app.store.records import Status
from tests.store.samples import LATER, NOW, add_report, load, opening

DAY = timedelta(days=1)


def listed(database, order=GroupOrder.RECENT, cursor=None, limit=100):
    with database.read() as session:
        return groups.page(session, GroupFilter(), order, cursor, limit, NOW.date())


def add(database, report_id, fingerprint, at=NOW):
    add_report(database, report_id, fingerprint=fingerprint, at=at)
    return load(database, report_id).group


def rerun(database, report_id, fingerprint):
    with database.write() as session:
        revision = reports.lock(session, report_id).revision
        reports.revise(session, report_id, revision, opening(fingerprint=fingerprint), LATER)
    return load(database, report_id).group


def remove(database, report_id):
    with database.write() as session:
        reports.remove(session, report_id)


def merge(database, source, target):
    with database.write() as session:
        membership.hold_still(session)
        membership.merge(session, source, target)


def split(database, source, report_ids=(), fingerprints=()):
    with database.write() as session:
        membership.hold_still(session)
        return membership.split(session, source, report_ids, fingerprints, NOW)


def test_dates_and_trend_follow_the_reports_that_remain(database):
    for number, ago in enumerate([40, 2, 2, 0]):
        add(database, f"r{number}", "a", NOW - ago * DAY)
    [group] = listed(database).items
    assert ([day.reports for day in group.trend], group.trend[-1].day) == ([0] * 27 + [2, 0, 1], NOW.date())
    remove(database, "r0")
    remove(database, "r3")
    [group] = listed(database).items
    assert (group.report_count, group.first_seen_at, group.last_seen_at) == (2, NOW - 2 * DAY, NOW - 2 * DAY)
    assert [day.reports for day in group.trend[-3:]] == [2, 0, 0]


def test_pages_by_frequency_hold_every_group_once_although_counts_tie(database):
    for number, fingerprint in enumerate("abbccddd"):
        add(database, f"r{number}", fingerprint)
    first = listed(database, GroupOrder.FREQUENT, limit=2)
    both = first.items + listed(database, GroupOrder.FREQUENT, first.next, limit=2).items
    assert ([group.report_count for group in both], len({group.id for group in both})) == ([3, 2, 2, 1], 4)


def test_merges_chain_and_outlast_their_reports(database):
    a, b, c = (add(database, name, name) for name in "abc")
    merge(database, a, b)
    merge(database, b, c)
    assert rerun(database, "a", "a") == c
    for name in "abc":
        remove(database, name)
    assert listed(database).items == ()
    assert {add(database, name, name) for name in "abc"} == {c}
    assert [group.fingerprints for group in listed(database).items] == [{"a": 1, "b": 1, "c": 1}]


def test_split_report_returns_to_its_group_whenever_it_has_that_failure(database):
    source, _ = add(database, "stays", "a"), add(database, "leaves", "a")
    target = split(database, source, ["leaves"])
    assert rerun(database, "leaves", None) is None
    assert rerun(database, "leaves", "b") not in (source, target)
    assert (rerun(database, "leaves", "a"), add(database, "later", "a")) == (target, source)
    merge(database, target, source)
    assert rerun(database, "leaves", "a") == source


def test_splitting_off_a_whole_signature_undoes_a_merge_either_way(database):
    a, b, c = (add(database, name, name) for name in "abc")
    merge(database, a, c)
    merge(database, b, c)
    merged_one, own_one = split(database, c, fingerprints=["a"]), split(database, c, ["c"])
    assert [add(database, f"later-{name}", name) for name in "abc"] == [merged_one, c, own_one]
    assert [group.report_count for group in listed(database).items] == [2, 2, 2]


def test_reports_that_arrive_during_a_merge_are_all_counted_in_the_merged_group(database):
    a, b = add(database, "a", "a"), add(database, "b", "b")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: merge(database, a, b) if n == 7 else add(database, f"r{n}", "ab"[n % 2]), range(17)))
    [group] = listed(database).items
    with database.read() as session:
        members = reports.page(session, reports.ReportFilter(group=b), None, 100).items
    assert (group.id, group.report_count, len(members)) == (b, 18, 18)


def test_reports_from_before_the_counts_are_counted_by_the_migration(database):
    for number in range(3):
        add(database, f"r{number}", "a", NOW - number * DAY)
    before, config = listed(database).items, Config()
    config.set_main_option("script_location", str(MIGRATIONS))
    with database.write() as session:
        config.attributes["connection"] = session.connection()
        command.downgrade(config, "0004")
    database.migrate()
    assert listed(database).items == before
    remove(database, "r0")
    assert [group.report_count for group in listed(database).items] == [2]


def test_stored_group_gains_the_package_and_action_that_its_runs_found(database):
    add(database, "old", "a")
    broke = Boundary("httpx", "0.27.2", "0.28.0", Change.BROKE, exact=True)
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS))
    with database.write() as session:
        row = reports.lock(session, "old")
        row.findings, row.verdict = Findings(Verdict.REPRODUCED, boundaries=(broke,)), Verdict.REPRODUCED
        row.status, row.package = Status.DONE, None
        session.flush()
        config.attributes["connection"] = session.connection()
        command.downgrade(config, "0009")
    database.migrate()
    with database.read() as session:
        [group] = groups.page(session, GroupFilter("httpx"), GroupOrder.RECENT, None, 5, NOW.date()).items
    assert (group.package, group.action) == ("httpx", ActionKind.REGRESSION)


def test_no_list_or_write_scans_a_table_or_sorts_the_reports(tmp_path):
    with closing(Database(Settings(data_dir=tmp_path, database_url=None))) as database:
        database.migrate()
        steps = []

        @event.listens_for(database.engine, "before_cursor_execute")
        def explain(_connection, cursor, statement, parameters, _context, many):
            if not many and not statement.startswith("BEGIN"):
                plan = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
                steps.extend((step[3], statement) for step in plan)

        a, _, b = add(database, "a", "a"), add(database, "a2", "a"), add(database, "b", "b")
        merge(database, a, b)
        split(database, b, ["a"])
        remove(database, "a2")
        reproduced = {"verdict": Verdict.REPRODUCED}
        with database.read() as session:
            for only in ({}, {"package": "p"}, reproduced, {"package": "p", **reproduced}):
                reports.page(session, reports.ReportFilter(**only), None, 5)
                for order in GroupOrder:
                    groups.page(session, GroupFilter(**only), order, None, 5, NOW.date())
            others = {"action": ActionKind.ASK}, {"blame": Blame.SCRIPT, "state": groups.GroupState.OPEN}
            for only, order in product(others, GroupOrder):
                groups.page(session, GroupFilter(**only), order, None, 5, NOW.date())
            for only in ({"group": b}, {"group": b, **reproduced}, {"status": Status.FAILED}):
                reports.page(session, reports.ReportFilter(**only), None, 5)
            drafts.page(session, None, 5)
            votes.net_votes(session, ["a"])
    assert len(steps) > 50
    scans = [(step, sql) for step, sql in steps if re.match(r"SCAN [a-z]", step)]
    # Only a page may walk an index from its end, and only one draft's sources and one report's runs are sorted.
    scans = [(step, sql) for step, sql in scans if not ("INDEX" in step and "LIMIT" in sql)]
    sorts = [
        (step, sql) for step, sql in steps if "TEMP B-TREE" in step and not re.search("FROM (draft_sources|runs)", sql)
    ]
    assert set(scans + sorts) == set()
