"""Every shipped entry and hint, through intake and the real matcher."""

import pytest

from app.catalog import load_catalog
from app.catalog.hints import load_hints
from app.catalog.patterns import fill, search
from app.catalog.recordings import recording_of
from app.domain.failure import Failure, Frame
from app.domain.reading import StatedEnvironment
from app.intake import read
from app.matching.retrieval.examples import examples_of
from app.matching.training.cases import ordinary_mistakes

each_issue = pytest.mark.parametrize("issue", load_catalog(), ids=lambda issue: issue.id)


def advise(matcher, text):
    reading = read(text)
    assert reading.failure, text
    return matcher.advise(reading.failure, reading.environment)


@each_issue
def test_examples_and_the_recorded_proof_match_their_entry_first(without_encoder, issue):
    examples = list(examples_of(issue))
    recorded = 1 + len(recording.others) if (recording := recording_of(issue)) else 0
    assert len(examples) == len(issue.examples) + recorded, "an example shows no failure"
    for example in examples:
        matches = without_encoder.advise(example.failure, example.environment).matches
        assert [match.id for match in matches[:1]] == [issue.id], example.failure.headline
        assert matches[0].reasons


@each_issue
def test_look_alikes_do_not_match(matcher, issue):
    assert issue.look_alikes
    for look_alike in issue.look_alikes:
        assert issue.id not in [match.id for match in advise(matcher, look_alike).matches], look_alike


@pytest.mark.parametrize("hint", load_hints(), ids=lambda hint: hint.pattern[:30])
def test_ordinary_mistake_gets_its_hint_and_no_match(matcher, hint):
    advice = advise(matcher, hint.example)
    assert advice.matches == ()
    assert advice.hints == (fill(hint.text, search(hint.pattern, hint.example)),)


def test_ordinary_mistakes_match_nothing(matcher):
    matched = {text: advice.matches[0].id for text in ordinary_mistakes() if (advice := advise(matcher, text)).matches}
    assert matched == {}


def test_mistakes_message_from_another_librarys_code_is_only_related(matcher):
    message = "operands could not be broadcast together with shapes (2,) (3,)"

    def advice(*frames):
        return matcher.advise(Failure("ValueError", message, (Frame("script.py"), *frames)), StatedEnvironment())

    inside = Frame("astropy/modeling/core.py", 1, "evaluate", "astropy")
    assert [each.id for each in advice().matches] == ["numpy-shapes-do-not-broadcast"]
    assert [each.id for each in advice(inside, Frame("script.py")).matches] == ["numpy-shapes-do-not-broadcast"]
    assert (advice(inside).matches, advice(inside).related[0].id) == ((), "numpy-shapes-do-not-broadcast")
    assert "`astropy`" in advice(inside).related[0].reasons[-1]
