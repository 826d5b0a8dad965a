"""What a run saw where the script failed, in words."""

from app.domain.evidence import Evidence, SeenLayer, SeenValue
from app.replies.phrases import code

_MAX_COLUMNS = 8
_MAX_LAYERS = 12


def mismatch(evidence: Evidence) -> str:
    """Such as "`self.fc1`, line 14, expects 400 features and gets 1296."."""
    layer, found = evidence.failed_layer, evidence.mismatch
    if not layer or not found:
        return ""
    subject = f"{code(layer.name)}, line {layer.line}," if layer.line else f"A layer {code(layer.name)}"
    unit = found.unit.removesuffix("s") if found.expected == 1 else found.unit
    return f"{subject} expects {found.expected} {unit} and gets {found.got}."


def values_title(evidence: Evidence) -> str:
    return f"The values on line {evidence.line} when it failed" if evidence.line else "The values where it failed"


def value(seen: SeenValue) -> str:
    if seen.text is not None:
        return f"{code(seen.code)} is {code(seen.text)}"
    facts = [f"shape {shape(seen.shape)}" if seen.shape is not None else "", seen.dtype or ""]
    facts += [f"length {seen.length}" if seen.length is not None else "", "requires a gradient" * seen.requires_grad]
    columns = [f"{code(label, 40)} ({dtype})" for label, dtype in seen.columns[:_MAX_COLUMNS]]
    more = f" and {len(seen.columns) - _MAX_COLUMNS} more" * (len(seen.columns) > _MAX_COLUMNS)
    listed = f"; columns {', '.join(columns)}{more}" if columns else ""
    return f"{code(seen.code)}: {', '.join(filter(None, [seen.type, *facts]))}{listed}"


def layer_rows(evidence: Evidence) -> list[tuple[str, str, str]]:
    """Each layer's name, line and output, up to the one that failed. Of a deep model, the first few and the last."""

    def row(layer: SeenLayer, output: str) -> tuple[str, str, str]:
        return code(layer.name, 60), str(layer.line or ""), output

    rows = [row(each, "" if each.shape is None else shape(each.shape)) for each in evidence.layers]
    if len(rows) > _MAX_LAYERS:
        rows[3 : 4 - _MAX_LAYERS] = [(f"{len(rows) - _MAX_LAYERS + 1} more", "", "")]
    return [*rows, row(evidence.failed_layer, "fails")] if rows and evidence.failed_layer else rows


def shape(sizes: tuple[int, ...]) -> str:
    return f"({', '.join(map(str, sizes))}{',' * (len(sizes) == 1)})"
