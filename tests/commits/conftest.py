import pytest

from app.settings import Settings
from tests.investigation.cases import MemoryJournal, Result, case_of, no_advice
from tests.package_index import PYTHON
from workers.investigation import Investigator


@pytest.fixture
def investigate(tally_index, cache_dir):
    def run(repository, text, candidates=(), reported_at=None, **changes):
        given = {
            "index_url": tally_index.url,
            "cache_dir": cache_dir,
            "pythons": (PYTHON,),
            "torch_cpu_index_url": "off",
        }
        settings = Settings(
            **{**given, "repositories": {"tally": str(repository.folder)} if repository else {}, **changes}
        )
        case = case_of(
            text, candidates=candidates, project="tally", **({"reported_at": reported_at} if reported_at else {})
        )
        journal = MemoryJournal()
        return Result(Investigator(settings, no_advice).investigate(case, journal), journal)

    return run
