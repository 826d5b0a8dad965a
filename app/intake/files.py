"""From the bytes of a paste or an upload to the text of a post."""

import math
import re
from dataclasses import dataclass

from app.domain.errors import RefusedInput
from app.intake.limits import check_file_size, check_report_size
from app.intake.notebooks import notebook_post
from app.intake.requirements import REQUIREMENTS_LABEL
from app.intake.scripts.code_blocks import FILE_LABEL
from app.intake.text.bulk import without_images, without_redraws
from app.intake.text.lines import fenced

# What editors, shells and Windows save text in, by the names that a note gives them.
_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
    "utf_32": "UTF-32",
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "cp866": "code page 866",
    "gb18030": "GB 18030",
    "cp932": "Shift JIS",
    "cp949": "code page 949",
    "cp950": "Big5",
}
_BINARY_FORMATS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b", b"\x7fELF")
_CONTROL = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_REQUIREMENTS_FILE = re.compile(r"(?:[\w.-]*[-_.])?(?:requirements|constraints)[\w.-]*\.(?:txt|in)")
_COPY_MARK = re.compile(r"(?i)^copy of |(?: ?\(\d{1,3}\)| - \w{1,20}| copy(?: \d{1,3})?| \d{1,2}){1,3}(?=\.\w+$)")
_WAY_OUT = "Send the traceback, the script or the notebook as text."


@dataclass(frozen=True)
class Text:
    """A post's text, with what the reporter should know of how it was read."""

    content: str
    notes: tuple[str, ...] = ()


def decode(data: bytes, filename: str | None = None) -> str:
    """Return the text of a report, with `\\n` line ends. Raises `RefusedInput` if it is empty, binary or too large."""
    return text_of_file(data, filename).content


def text_of_file(data: bytes, filename: str | None = None) -> Text:
    """Like `decode`, with the notes."""
    check_file_size(len(data))
    if data.startswith(_BINARY_FORMATS):
        raise _binary()
    decoded = _decoded(data)
    name = re.split(r"[/\\]", (filename or "").lower())[-1][-200:]
    is_script = name.endswith((".py", ".pyw"))
    notebook = notebook_post(decoded.content)
    post = Text(*notebook) if notebook else Text(decoded.content if is_script else _slim(decoded.content))
    check_report_size(len(post.content.encode()))
    text = re.sub(r"\r{1,2}\n|\r", "\n", post.content)
    if not notebook and len(_CONTROL.findall(text)) > max(3, len(text) / 20):
        raise _binary()
    text = text.replace("\x00", "").removesuffix("\x1a")
    if not text.strip():
        raise RefusedInput(f"The report is empty. {_WAY_OUT}")
    if name.endswith(".ipynb") and not notebook:
        raise RefusedInput("The notebook is not valid notebook JSON. Save it again, or paste its code and error.")
    if not notebook and (is_script or _REQUIREMENTS_FILE.fullmatch(original_name(name))):
        text = fenced(text, FILE_LABEL if is_script else REQUIREMENTS_LABEL)
    return Text(text, decoded.notes + post.notes)


def original_name(name: str) -> str:
    """The name without what a browser or a file manager adds to a second copy, as in `rows (1).csv`."""
    return _COPY_MARK.sub("", name)


def source_of_file(data: bytes) -> Text:
    """Return a Python file's code, which may be none."""
    check_report_size(len(data))
    decoded = _decoded(data) if data else Text("")
    return Text(re.sub(r"\r{1,2}\n|\r", "\n", decoded.content).removesuffix("\x1a"), decoded.notes)


def text_of_paste(text: str) -> Text:
    """Return a post, or a notebook's JSON as one, without its images and the redraws of its progress bars."""
    notebook = notebook_post(text)
    return Text(*notebook) if notebook else Text(_slim(text))


def _slim(text: str) -> str:
    return without_redraws(without_images(text))


def _decoded(data: bytes) -> Text:
    if data.isascii() and 0 not in data:
        return Text(data.decode())
    from charset_normalizer import from_bytes

    # An `encoding="latin-1"` in a report is the reporter's code, and declares nothing about the report.
    matches = from_bytes(data, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False, threshold=math.inf)
    # The matches are ranked by how much they look like a language, which code and formulas do not. So valid UTF-8
    # counts first, unless it has the NULs of UTF-16.
    match = min(matches, key=lambda each: 0 in data or "utf_8" not in each.could_be_from_charset, default=None)
    if match is None:
        raise _binary()
    text = str(match).lstrip("\ufeff")
    if "utf_8" in match.could_be_from_charset:
        return Text(text)
    name = _ENCODINGS[match.encoding]
    return Text(text, (f"A file is not UTF-8, and was read as {name}. If its text looks wrong, save it as UTF-8.",))


def _binary() -> RefusedInput:
    return RefusedInput(f"The report is binary data, not text. {_WAY_OUT}")
