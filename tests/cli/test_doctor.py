from tests.cli.commands import reprobot
from tests.package_index import PYTHON


def states(done):
    return {line.split()[1]: line.split()[0] for line in done.stdout.splitlines()}


def test_working_set_up_passes(settings_variables):
    done = reprobot("doctor", variables=settings_variables | {"REPROBOT_PYTHONS": PYTHON})
    assert done.returncode == 0
    assert " ".join(states(done)) == "sandbox cache interpreters index repositories database broker model gpu bots"
    assert "make pythons" in done.stdout


def test_each_fault_is_named_with_its_setting(settings_variables, redis_server, tmp_path):
    redis_server.stop()
    (tmp_path / "file").touch()
    broken = {
        "REPROBOT_BROKER_URL": redis_server.url,
        "REPROBOT_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "REPROBOT_DATABASE_URL": "mysql://db",
        "REPROBOT_PYTHONS": "3.99",
        "REPROBOT_WHEEL_DIR": str(tmp_path / "absent"),
    }
    done = reprobot("doctor", variables=settings_variables | broken)
    assert done.returncode == 1
    assert {states(done)[name] for name in ("cache", "interpreters", "index", "database", "broker")} == {"FAULT"}
    assert all(name in done.stdout for name in broken)
