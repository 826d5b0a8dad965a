"""What a post tells of its data: printed DataFrames and arrays, and the shapes of tensors."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from app.domain.reading import Printout, Shape
from app.intake.scripts.plain_code import PROMPT
from app.intake.symptoms.outputs import printed_text
from app.intake.symptoms.passages import Form, Passage

_MAX_PRINTOUTS = 6
_MAX_SHAPES = 20
_MAX_TEXT = 20_000
_ARRAY = re.compile(r"(?:(?:array|tensor)\()?\[[\[\s]*[-+.\d]")
_SHOWN = re.compile(r"(?:print|display)\((\w+)(?:\.head\(\d*\))?\)|(\w+)\.head\(\d*\)|`(\w+)`|\b(df\w*|\w+_df)\b")
_WISHED = re.compile(r"(?i)\b(?:expect\w*|desired|want|should|result|output|I get)\b")
_SIZES = (
    r"(?:torch\.Size\()?[\[(]\s*(?P<listed>(?:\d+|[A-Za-z_]+)(?:\s*,\s*\d+)*)\s*,?\s*[\])]"
    r"|(?P<crossed>\d+(?: ?[x×*] ?\d+)+)"
)
_NOUN = r"(?: (?:tensor|array|data|batch))?"
_SHAPE_OF = rf"\b(?:shapes?|sizes?|dimensions?) of (?:the |my |each )?`?(?P<owner>\w+)`?{_NOUN}(?: (?:is|are))?"
_ITS_SHAPE = r"(?:\.shape\)?`?|\.size\(\)\)?`?|'s shape|[ _](?:shape|size))(?: (?:is|are|gives|returns|prints))?"
_HAS_SHAPE = r",? (?:is|are|has|have|with|of)(?: [a-z]\w*){0,6}?|(?=:? `?torch\.Size)| (?=\|)"
_STATED = re.compile(
    rf"(?i)(?:{_SHAPE_OF}|`?\b(?!shape|size)(?P<name>[A-Za-z_]\w{{0,40}}?)`?{_NOUN}(?:{_ITS_SHAPE}|{_HAS_SHAPE}))"
    rf"[\s:=#>`|-]{{0,12}}(?:{_SIZES})"
)
_DTYPE = re.compile(r"(?i)\b(float(?:16|32|64)|bfloat16|u?int(?:8|16|32|64)|double|long|half|bool|float)(?:Tensor)?\b")
_ASKED = re.compile(r"\b\w{1,40}\.(?:shape|size\(\)|dtype)(?:(?:, ?| and )\w{1,40}\.(?:shape|size\(\)|dtype)){1,7}")
_PRINTED = re.compile(r"[\[(](\d{1,9}(?:, ?\d{1,9}){0,7}),?[\])]|\b(float\d\d|u?int\d\d?|bool)\b")
_HOLDS_TEXT = re.compile(
    r"""\b(\w{1,40})[`'"\]]{0,2}(?: column)?(?: {2,30}| (?:is|are|has|holds)(?: of| an?| dtype| type){0,3} `?)"""
    r"(?:object|strings?|str|text)\b"
)
_MENTIONED = re.compile(r"(?<![\w.])(?:[\[(]\d{1,6}(?:, ?\d{1,6}){1,4}[\])]|\d{1,6}(?: ?(?:[x×]|by) ?\d{1,6}){1,4}\b)")
_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: count for count, word in enumerate(_WORDS.split(), 1)} | {"sixteen": 16, "twenty": 20, "fifty": 50}
_COUNTED = re.compile(
    r"\b(?P<name>[a-z]{1,20}(?:_[a-z]{1,20}){1,3}|(?:batch|hidden|input|output|vocab\w{0,5}|embedding) (?:size|dim))`?"
    r"(?: ?[=:] ?| is | of | )`?(?P<value>\d{1,7})\b(?![.x]\d)"
    rf"|(?<![\w.])(?P<count>\d{{1,7}}|{'|'.join(_NUMBERS)}) "
    r"(?P<noun>classes|labels|outputs|features|columns|channels|(?:hidden )?units|layers|words|tokens)\b"
)
_BATCH = 2


def printouts_in(passages: Sequence[Passage]) -> tuple[Printout, ...]:
    found = [
        each for before, passage in zip([None, *passages], passages, strict=False) for each in _of(passage, before)
    ]
    return tuple(found[:_MAX_PRINTOUTS])


def _of(passage: Passage, before: Passage | None) -> Iterator[Printout]:
    texts = [line.text for line in passage.lines[:200]]
    if passage.form is Form.CODE and passage.block and passage.block.is_session:
        starts = [index for index, text in enumerate(texts) if PROMPT.match(text)]
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
            typed = re.fullmatch(r"(?:print\()?(\w+)(?:\.head\(\d*\))?\)?", PROMPT.sub("", texts[start]).strip())
            if typed and _is_data(text := printed_text(texts[start + 1 : end])):
                yield Printout(text, typed[1])
    elif passage.form in (Form.OUTPUT, Form.TABLE):
        lead = before.text[-200:].rpartition("\n")[2] if before else ""
        names = ["".join(groups) for groups in _SHOWN.findall(lead)]
        if _is_data(text := printed_text(texts)) and not _WISHED.search(lead[-60:]):
            yield Printout(text, names[-1] if names else None)


def _is_data(text: str) -> bool:
    rows = [row for row in text.split("\n") if row.strip()]
    is_table = len(rows) > 1 and all(re.search(r"\S\s+\S|\|", row) for row in rows[1:])
    return len(text) <= _MAX_TEXT and bool(_ARRAY.match(text) or (is_table and "Traceback" not in text))


def shapes_in(text: str) -> tuple[Shape, ...]:
    """A size that is a word, as in `(batch, 10)`, is taken to be small."""
    text = text[:_MAX_TEXT]
    shapes = {shape.name: shape for shape in _printed_shapes(text)}
    for line in (line[:1000] for line in text.split("\n") if re.search(r"[\[(,x×*] ?\d", line)):
        found = list(_STATED.finditer(line))
        for stated, following in zip(found, [*found[1:], None], strict=False):
            words = re.findall(r"\w+", stated["listed"]) if stated["listed"] else re.findall(r"\d+", stated["crossed"])
            dtype = _DTYPE.search(line[stated.start() : following.start() if following else stated.end() + 60])
            name = stated["owner"] or stated["name"]
            if (
                not _DTYPE.fullmatch(name)
                and any(word.isdecimal() for word in words)
                and all(len(word) < 20 for word in words)
            ):
                sizes = tuple(int(word) if word.isdecimal() else _BATCH for word in words)
                shapes.setdefault(name, Shape(name, sizes, dtype[1].lower() if dtype else None))
    for name in _HOLDS_TEXT.findall(text):
        shapes.setdefault(name, Shape(name, (), "object"))
    named = {shape.sizes for shape in shapes.values()}
    mentioned = (tuple(map(int, re.findall(r"\d+", each))) for each in _MENTIONED.findall(text))
    return (*shapes.values(), *(Shape("", sizes) for sizes in dict.fromkeys(mentioned) if sizes not in named))[
        :_MAX_SHAPES
    ]


def _printed_shapes(text: str) -> Iterator[Shape]:
    """`print(x.shape, x.dtype, y.shape)`, and after it what that printed, in the same order."""
    for asked in islice(_ASKED.finditer(text), _MAX_SHAPES):
        wanted = re.findall(r"(\w+)\.(shape|size|dtype)", asked[0])
        printed = _PRINTED.findall(text[asked.end() : asked.end() + 300])[: len(wanted)]
        answers = dict(zip(wanted, printed, strict=False))
        if len(wanted) == len(printed) > 1 and all(
            (part == "dtype") == bool(d) for (_, part), (_, d) in answers.items()
        ):
            for (name, part), (sizes, _) in answers.items():
                if part != "dtype":
                    dtype = answers.get((name, "dtype"), ("", None))[1]
                    yield Shape(name, tuple(map(int, re.findall(r"\d+", sizes))), dtype)


def numbers_in(prose: str) -> tuple[int, ...]:
    """Without the parts of versions and fractions."""
    found = re.findall(rf"(?<![\d.])\d{{1,6}}(?!\d|\.\d)|\b(?:{'|'.join(_NUMBERS)})\b", prose[:_MAX_TEXT].lower())
    return tuple(dict.fromkeys(_NUMBERS.get(each) or int(each) for each in found))[:_MAX_SHAPES]


def counts_in(prose: str) -> tuple[tuple[str, int], ...]:
    """As in "batch size 16", "hidden_size=32" and "two classes"."""
    counts: dict[str, int] = {}
    for found in _COUNTED.finditer(prose[:_MAX_TEXT].lower()):
        name, count = found["name"] or found["noun"], found["value"] or found["count"]
        counts.setdefault(name.replace(" ", "_"), _NUMBERS.get(count) or int(count))
    return tuple(counts.items())[:_MAX_SHAPES]
