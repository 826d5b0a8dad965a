"""Connections, transactions and migration."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from app.domain.errors import RefusedInput, ServiceFault
from app.settings import Settings
from app.store import reports
from app.store.models import Base

# Beside `app`, both in a checkout and where the wheel is installed.
MIGRATIONS = Path(__file__).parents[2] / "migrations"
_MIGRATION_LOCK = int.from_bytes(b"reprobot")
# Groups' counts are derived from their reports by today's code. Raise this with a migration when that code changes.
_COUNTS_ARE_CURRENT_FROM = "0010"
_SQLITE_BUSY_SECONDS = 30
_CONNECT_SECONDS = 5
_URL_FORMS = "Use postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."


class DatabaseUnavailable(ServiceFault):
    """The database cannot be reached, or refused a transaction. The message may name its host."""


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.default_database))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        raise RefusedInput(f"REPROBOT_DATABASE_URL is not a URL. {_URL_FORMS}") from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise RefusedInput(f"REPROBOT_DATABASE_URL names neither PostgreSQL nor an SQLite file. {_URL_FORMS}")


class Database:
    """Safe to share between threads. An SQLite file that is not `durable` never waits for the disk."""

    def __init__(self, settings: Settings, *, durable: bool = True) -> None:
        url = database_url(settings)
        self._file = Path(url.database or "") if url.drivername == "sqlite" else None
        self._reader: Engine
        self._writer: Engine
        if self._file:
            self.engine = _sqlite_engine(url, self._file, durable=durable)
            self._reader = self.engine
            # A transaction that reads first and asks for the write lock later fails at once instead of waiting.
            self._writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        else:
            self.engine = _postgresql_engine(url)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            self._writer = self.engine

    def read(self) -> AbstractContextManager[Session]:
        """A transaction that sees one moment."""
        return self._transaction(self._reader)

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that commits at its end. Lock a report before its job or its group, so that none deadlock."""
        return self._transaction(self._writer)

    def migrate(self) -> None:
        """Bring the schema up to date. Of several processes that start at once, one migrates and the rest wait."""
        from alembic import command
        from alembic.config import Config
        from alembic.migration import MigrationContext
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        # SQLite does not wait for a lock when it first turns to WAL.
        with FileLock(f"{self._file}.lock") if self._file else nullcontext(), self.write() as session:
            if not self._file:
                session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = session.connection()
            before = MigrationContext.configure(session.connection()).get_current_revision()
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise ServiceFault(f"The database is from a newer reprobot ({error}). Upgrade this one.") from error
            if before and before < _COUNTS_ARE_CURRENT_FROM:
                reports.recount_all(session)

    def create_tables(self) -> None:
        """Give a new database the present schema without its history. It can never be migrated."""
        with self.write() as session:
            Base.metadata.create_all(session.connection(), checkfirst=False)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Session]:
        try:
            with Session(engine) as session, session.begin():
                yield session
        except (OperationalError, InterfaceError, PoolTimeout) as error:
            cause = str(error.orig if isinstance(error, DBAPIError) else error).strip().partition("\n")[0]
            raise DatabaseUnavailable(f"The database cannot be used: {cause}") from error


def _postgresql_engine(url: URL) -> Engine:
    connect_args = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
    return create_engine(url, pool_pre_ping=True, hide_parameters=True, connect_args=connect_args)


def _sqlite_engine(url: URL, file: Path, *, durable: bool) -> Engine:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # Closing any descriptor of the file would drop the locks of this process's open connections.
        if not file.exists():
            file.touch(mode=0o600)
    except OSError as error:
        raise ServiceFault(
            f"Cannot create {file}: {error.strerror}. Set REPROBOT_DATA_DIR to a folder that you can write to."
        ) from error
    engine = create_engine(url, hide_parameters=True, max_overflow=-1, connect_args={"timeout": _SQLITE_BUSY_SECONDS})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # The driver's own transaction handling leaves reads and schema changes outside the transaction.
        connection.isolation_level = None
        if not durable:
            connection.execute("PRAGMA synchronous=OFF")
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))

    return engine
