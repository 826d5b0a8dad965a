"""What a traced run says of its values. The script can forge all of it, so each field is bounded."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.domain.run import Run

_Word = Annotated[str, Field(pattern=r"^[\w\[\], /+:.-]{0,60}$")]
_Size = Annotated[int, Field(ge=0, lt=2**63)]
_Number = Annotated[int, Field(gt=-(2**63), lt=2**63)] | Annotated[float, Field(allow_inf_nan=False)]
_Plain = bool | _Number | Annotated[str, Field(max_length=200)] | None


# Building these schemas takes longer than importing the rest of the investigation, and most reports are not traced.
class Description(BaseModel, defer_build=True):
    """A value, or a column, item or entry of one. `workers/harness/tracing` says what each kind has.

    `holds` is what the elements are where the dtype does not say, such as `text` or `numbers as text`.
    `has_gaps` when some are missing or not finite. `settings` are a layer's or an estimator's plain attributes.
    """

    model_config = ConfigDict(frozen=True)

    kind: _Word = "unknown"
    type: _Word = ""
    value: _Plain = None
    label: _Plain = None
    length: _Size | None = None
    shape: Annotated[tuple[_Size, ...], Field(max_length=32)] | None = None
    dtype: _Word | None = None
    requires_grad: bool = False
    is_leaf: bool = True
    min: _Number | None = None
    max: _Number | None = None
    distinct: _Size | None = None
    holds: _Word | None = None
    is_whole: bool = False
    has_gaps: bool = False
    is_ragged: bool = False
    rows_sum_to_one: bool = False
    day_first: bool = False
    repeats: bool = False
    is_own: bool = False
    index: "Description | None" = None
    columns: "tuple[Description, ...]" = ()
    items: "tuple[Description, ...]" = ()
    entries: "tuple[Description, ...]" = ()
    settings: dict[str, _Plain] = {}
    names: tuple[Annotated[str, Field(pattern=r"^\w{1,100}$")], ...] = ()


class Event(Description):
    """One evaluation of the expression at `span`. Its links are the `order` of other events."""

    order: int = 0
    span: tuple[int, int, int, int] | None = None
    is_statement: bool = False
    varied: bool = False
    source: int | None = None
    layer: int | None = None
    parts: tuple[int, ...] = ()
    inputs: tuple[int, ...] = ()
    stored: dict[str, int] = {}
    parameters: tuple[str, ...] = ()


class Account(BaseModel, defer_build=True):
    """`failed` has the operation that failed in each of the script's frames, the innermost first.

    `running` are the layers that had begun, and `passed` the outputs of those before them. `ran` has the first line of
    each statement that was evaluated. `statements` and `layers` count how far the run got.
    """

    ran: tuple[int, ...] = ()
    statements: int = 0
    layers: int = 0
    failed: tuple[int, ...] = ()
    running: tuple[int, ...] = ()
    passed: tuple[int, ...] = ()
    events: tuple[Event, ...] = ()


def account_in(run: Run) -> Account | None:
    try:
        return Account.model_validate_json(run.trace)
    except ValidationError:
        return None
