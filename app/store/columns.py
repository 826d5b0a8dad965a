"""Column types that behave alike on SQLite and PostgreSQL, whatever text they are given."""

from datetime import UTC, datetime
from typing import Any, ClassVar, Generic, TypeVar

from pydantic_core import to_jsonable_python
from sqlalchemy import JSON, DateTime, Dialect, Text, TypeDecorator

from app.domain.run import Run
from app.store.formats import FIRST, RUN, Format, adapter_of
from app.store.text import storable, with_storable_text

T = TypeVar("T")


class AnyText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)


class Moment(TypeDecorator[datetime]):
    """An aware time. SQLite keeps no zone, so every value is stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Document(TypeDecorator[T], Generic[T]):
    """A frozen value as JSON, beside the number of its format."""

    impl = JSON
    cache_ok = True
    left_out: ClassVar[dict[str, Any] | None] = None

    def __init__(self, value_type: type[T], format: Format = FIRST) -> None:
        super().__init__()
        self.format = format
        self.value_type: type = value_type

    def process_bind_param(self, value: T | None, dialect: Dialect) -> dict[str, Any]:
        plain = adapter_of(self.value_type).dump_python(value, exclude=self.left_out)
        return {"format": self.format.number, "value": to_jsonable_python(with_storable_text(plain))}

    def process_result_value(self, value: Any, dialect: Dialect) -> T | None:
        if value is None:
            return None
        upgraded = self.format.upgraded(value["format"], value.get("value"))
        result: T = adapter_of(self.value_type).validate_python(upgraded)
        return result


class RunDocument(Document[Run]):
    """A run without its figures' bytes, which have a table of their own, or its data, which the case has."""

    cache_ok = True
    left_out: ClassVar[dict[str, Any]] = {"figures": {"__all__": {"png"}}, "files": {"__all__": {1: {"encoded"}}}}

    def __init__(self) -> None:
        super().__init__(Run, RUN)
