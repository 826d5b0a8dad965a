import re
from dataclasses import replace

import pytest
from hypothesis import example, given, settings

from app.domain.advice import Advice
from app.domain.findings import Findings, Verdict
from app.domain.reading import Missing
from app.domain.run import Device, Outcome
from app.replies.posts import MARKER, has_request, has_result, write_post
from tests.replies.samples import OWN, REPRODUCED, run
from tests.replies.untrusted import PARSER, quoting, untrusted

URL = "https://example.org/reports/1"


def with_reproducer(answer, script):
    return replace(answer, findings=replace(answer.findings, reproducer=script))


def test_post_has_the_verdict_fix_and_matrix_folds_the_script_and_says_that_it_is_automatic():
    post = write_post(with_reproducer(REPRODUCED, "import gadget\ngadget.spin()\n"), URL, 32_000)
    shown, folded, end = re.split("</?details>", post)
    assert shown.startswith("**Reproduced.**")
    assert "**Verified fix:** Use `turn`." in shown
    assert "| 1.10.0 | passed (last good) |" in shown
    assert "```python\nimport gadget\ngadget.spin()\n```" in folded
    assert end.endswith(
        f"automatic, from reprobot. It rests on 4 runs in a sandbox. The whole report: <{URL}>\n\n"
        f"<!-- reprobot: unfixed -->\n\n{MARKER}"
    )


def test_last_line_counts_only_what_ran_and_names_simulation():
    runs = (replace(OWN, device=Device.SIMULATED_CUDA), run("1.0.0", Outcome.UNBUILDABLE))
    assert "on 1 run in a sandbox, where CUDA was simulated." in write_post(
        replace(REPRODUCED, runs=runs), None, 32_000
    )
    assert "No code was run." in write_post(replace(REPRODUCED, runs=runs[1:]), None, 32_000)


def test_long_matrix_keeps_its_ends_the_reporters_version_and_the_change():
    old = [run(f"1.{minor}.0", Outcome.PASSED) for minor in range(11)]
    new = [run(f"2.{minor}.0", Outcome.SAME_FAILURE) for minor in range(9)]
    post = write_post(replace(REPRODUCED, runs=(OWN, *old, *new)), URL, 32_000)
    assert re.findall(r"^\| (\d\S+)", post, re.MULTILINE) == ["1.0.0", "1.10.0", "2.0.0", "2.1.0", "2.8.0"]


def test_long_matrix_drops_releases_too_old_for_the_script_but_not_the_newest():
    too_old = [run(f"0.{minor}.0", (Outcome.OTHER_FAILURE, Outcome.UNBUILDABLE)[minor % 2]) for minor in range(6)]
    runs = (OWN, *too_old, run("2.0.0", Outcome.SAME_FAILURE), run("3.0.0", Outcome.OTHER_FAILURE))
    post = write_post(replace(REPRODUCED, runs=runs), URL, 32_000)
    assert re.findall(r"^\| (\d\S+)", post, re.MULTILINE) == ["2.0.0", "2.1.0", "3.0.0"]


def test_post_has_no_more_links_than_discourse_allows_a_new_user():
    match = replace(REPRODUCED.advice.matches[0], links=(URL,) * 3)
    assert write_post(replace(REPRODUCED, advice=Advice((match, match))), URL, 32_000).count("https://") == 2


@pytest.mark.parametrize("limit", [2000, 32_000])
@pytest.mark.parametrize("text", ["long line of text\n" * 5000, "`" * 5000, "@a " * 5000], ids=range(3))
def test_any_report_fits_the_limit_with_its_link(limit, text):
    post = write_post(with_reproducer(quoting(text), text[:4000]), URL, limit)
    assert len(post) <= limit
    assert post.endswith(f"<{URL}>\n\n<!-- reprobot: unfixed -->\n\n{MARKER}")


def test_script_that_would_be_cut_is_left_out():
    assert "<details>" not in write_post(with_reproducer(REPRODUCED, "step()\n" * 300), URL, 32_000)


@given(untrusted)
@example('```\n</details>\n@someone [quote="someone, post:1, topic:2"] username:someone"]')
@settings(deadline=None, max_examples=50)
def test_reproducer_cannot_leave_its_fold_or_quote_anyone(script):
    post = write_post(with_reproducer(REPRODUCED, script), URL, 32_000)
    plain = write_post(with_reproducer(REPRODUCED, "plain"), URL, 32_000)
    assert [block.type for block in PARSER.parse(post)] == [block.type for block in PARSER.parse(plain)]
    assert not re.search(r'quote="|username:\w*"\]', post)


@pytest.mark.parametrize(
    ("verdict", "missing", "result", "request_"),
    [
        (Verdict.REPRODUCED, (Missing.VERSIONS,), True, False),
        (Verdict.NEEDS_INFO, (), False, True),
        (Verdict.NOT_REPRODUCED, (Missing.VERSIONS,), False, True),
        (Verdict.NOT_REPRODUCED, (), False, False),
        (Verdict.INCONCLUSIVE, (Missing.VERSIONS,), False, False),
        (None, (Missing.SCRIPT,), False, False),
    ],
)
def test_what_counts_as_a_result_or_a_request(verdict, missing, result, request_):
    reading = replace(REPRODUCED.reading, missing=missing)
    answer = replace(REPRODUCED, reading=reading, advice=Advice(), findings=Findings(verdict))
    assert (has_result(answer), has_request(answer)) == (result, request_)
