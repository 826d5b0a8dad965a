import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.failure import Failure, Frame
from app.matching.sameness import same_failure

APPEND = "AttributeError: 'DataFrame' object has no attribute 'append'"
DEVICES = "RuntimeError: Expected all tensors to be on the same device, but "
NONE = "AttributeError: 'NoneType' object has no attribute 'shape'"
MATMUL = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x7 and 5x2)"
DTYPES = "RuntimeError: mat1 and mat2 must have the same dtype, but got Double and Float"
TARGET = "RuntimeError: expected target dtype to be Long or Byte, but got Float"
STATE = "RuntimeError: Error(s) in loading state_dict for Net:\n\t"


def failure(line, *frames):
    """`Type: message`, or `?: message` without a type. Frames are `path:function`, the script's without a folder."""
    kind, _, message = line.partition(": ")
    places = (frame.split(":") for frame in frames)
    return Failure(
        None if kind == "?" else kind,
        message,
        tuple(Frame(path, 1, function, path.partition("/")[0] if "/" in path else None) for path, function in places),
    )


SAME = {
    "identical": (APPEND, APPEND),
    "suggestion in the run": (APPEND, APPEND + ". Did you mean: '_append'?"),
    "other suggestion": (APPEND + ". Did you mean: 'apply'?", APPEND + ". Did you mean: '_append'?"),
    "smart quotes": ("AttributeError: ‘DataFrame’ object has no attribute ‘append’", APPEND),
    "quotes lost": ("AttributeError: DataFrame object has no attribute append", APPEND),
    "no type": ("?: 'DataFrame' object has no attribute 'append'", APPEND),
    "fragment": ("?: has no attribute 'append'", APPEND),
    "fragment inside prose": ("?: I keep getting 'DataFrame' object has no attribute 'append' here", APPEND),
    "type alone": ("AttributeError", APPEND),
    "cut between words": ("AttributeError: 'DataFrame' object has no", APPEND),
    "cut inside a name": ("AttributeError: 'DataFrame' object has no attribute 'app", APPEND),
    "cut with an ellipsis": ("AttributeError: 'DataFrame' object has no attrib…", APPEND),
    "trailing prose": (APPEND + " and I have no idea why", APPEND),
    "prose against advice": (
        "ValueError: the window must be odd. Any ideas?",
        "ValueError: the window must be odd. Use 3.",
    ),
    "prose after a short message": ("ValueError: bad axis. Any ideas?", "ValueError: bad axis"),
    "hard wrapped": ("AttributeError: 'DataFrame' object has\nno attribute 'append'", APPEND),
    "appended advice": (
        "AttributeError: module 'numpy' has no attribute 'float'",
        "AttributeError: module 'numpy' has no attribute 'float'.\n`np.float` was a deprecated alias for `float`.",
    ),
    "a word gained": (
        "ValueError: the truth value of an array is ambiguous",
        "ValueError: the truth value of an empty array is ambiguous",
    ),
    "qualified method": (
        "TypeError: __init__() got an unexpected keyword argument 'proxies'",
        "TypeError: Client.__init__() got an unexpected keyword argument 'proxies'. Did you mean 'proxy'?",
    ),
    "underscores eaten by Markdown": (
        "TypeError: Client.init() got an unexpected keyword argument ‘proxies’",
        "TypeError: __init__() got an unexpected keyword argument 'proxies'",
    ),
    "import paths": (
        r"ImportError: cannot import name 'soft' from 'lib.text' (C:\Program Files (x86)\lib\text.py)",
        "ImportError: cannot import name 'soft' from 'lib.text' (/env/lib/text.py)",
    ),
    "import without its module": (
        "ImportError: cannot import name 'soft'",
        "ImportError: cannot import name 'soft' from 'lib.text' (unknown location)",
    ),
    "module not found is an import error": (
        "ImportError: No module named yaml",
        "ModuleNotFoundError: No module named 'yaml'",
    ),
    "file paths": (
        r"FileNotFoundError: [Errno 2] No such file or directory: 'C:\\My Data\\a.csv'",
        "FileNotFoundError: [Errno 2] No such file or directory: '/work/a.csv'",
    ),
    "source location": (
        'RuntimeError: n > 0 INTERNAL ASSERT FAILED at "../aten/src/Pool.cpp":71, please report a bug to PyTorch.',
        'RuntimeError: n > 0 INTERNAL ASSERT FAILED at "/build/aten/Pooling.h":9, please report a bug to PyTorch.',
    ),
    "shapes": (
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (64x100 and 50x2)",
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x7 and 5x2)",
    ),
    "addresses": (
        "TypeError: cannot use <Job object at 0x7f3a10> twice",
        "TypeError: cannot use <Job object at 0x01B2> twice",
    ),
    "torch devices, 2.8 and before": (
        DEVICES + "got mat2 is on cpu, different from other tensors on cuda:0 (when checking argument in method mm)",
        DEVICES + "found at least two devices, cuda:0 and cpu!",
    ),
    "torch devices, 1.4": (
        "RuntimeError: Expected object of device type cuda but got device type cpu for argument #1 'self'",
        DEVICES + "found at least two devices, cuda:0 and cpu!",
    ),
    "torch devices, as a TypeError": (
        "TypeError: mul_ received an invalid combination of arguments - got (torch.cuda.DoubleTensor), but expected"
        " one of:\n * (float value)\n * (torch.DoubleTensor other)",
        DEVICES + "found at least two devices, cuda:0 and cpu!",
    ),
    "torch matrix product": (
        "RuntimeError: size mismatch, m1: [4 x 7], m2: [5 x 2] at /pytorch/aten/src/TH/THTensorMath.cpp:41",
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x7 and 5x2)",
    ),
    "torch dtypes": (
        "RuntimeError: expected scalar type Double but found Float",
        "RuntimeError: mat1 and mat2 must have the same dtype, but got Double and Float",
    ),
    "unbound local": (
        "UnboundLocalError: local variable 'n' referenced before assignment",
        "UnboundLocalError: cannot access local variable 'n' where it is not associated with a value",
    ),
    "division": ("ZeroDivisionError: float division by zero", "ZeroDivisionError: division by zero"),
    "unhashable": (
        "TypeError: unhashable type: 'list'",
        "TypeError: cannot use 'list' as a dict key (unhashable type: 'list')",
    ),
    "pickling": ("TypeError: can't pickle _thread.lock objects", "TypeError: cannot pickle '_thread.lock' object"),
    "local pickling": (
        "AttributeError: Can't pickle local object 'f.<locals>.g'",
        "PicklingError: Can't pickle local object <function f.<locals>.g at 0x7f00>",
    ),
    "empty maximum": ("ValueError: max() arg is an empty sequence", "ValueError: max() iterable argument is empty"),
    "string indices": (
        "TypeError: string indices must be integers",
        "TypeError: string indices must be integers, not 'str'",
    ),
    "read-only property": (
        "AttributeError: can't set attribute",
        "AttributeError: property 'n' of 'Box' object has no setter",
    ),
    "builtin keyword": (
        "TypeError: 'colour' is an invalid keyword argument for print()",
        "TypeError: print() got an unexpected keyword argument 'colour'",
    ),
    "item no longer named": ("ValueError: 'pear' is not in list", "ValueError: list.index(x): x not in list"),
    "exception that got its own class": (
        "RuntimeError: cuda runtime error (59) : device-side assert triggered at /build/THCReduce.cuh:317",
        "AcceleratorError: CUDA error: device-side assert triggered\nFor debugging pass CUDA_LAUNCH_BLOCKING=1",
    ),
    "key": ("KeyError: ‘price’", "KeyError: 'price'"),
    "key with prose": ("KeyError: 0 on the second pass", "KeyError: 0"),
    "operator in front": (MATMUL, MATMUL.replace("mat1", "addmm: mat1")),
    "operator in front of an older wording": (
        "RuntimeError: mat1 dim 1 must match mat2 dim 0",
        MATMUL.replace("mat1", "aten::mm(): mat1"),
    ),
    "function dropped": ("ValueError: geo.area(): the ring is open", "ValueError: The ring is open"),
    "function qualified": ("ValueError: area: the ring is open", "ValueError: geo.area(): the ring is open"),
    "function and detail added": ("ValueError: the ring is open", "ValueError: area(): the ring is open (3 points)"),
    "aside added": ("ValueError: the ring has too few points", "ValueError: the ring (outer, 2D) has too few points"),
    "turn of phrase": (
        "ValueError: Rings should have 3 dims, got 2",
        "ValueError: rings must have 3 dimensions, but received 2 instead",
    ),
    "contraction": ("OSError: Can't open the tile cache", "OSError: could not open tile cache"),
    "loss target": ("RuntimeError: expected scalar type Long but found Float", TARGET),
    "domain": ("ValueError: math domain error", "ValueError: expected a positive input, got -1.0"),
    "circular import on an old Python": (
        "AttributeError: module 'a' has no attribute 'b'",
        "AttributeError: partially initialized module 'a' from '/work/a.py' has no attribute 'b'",
    ),
    "field missing in both": (
        "ValidationError: 2 validation errors for User\nname\n  field required (type=value_error.missing)",
        "ValidationError: 1 validation error for User\nname\n  Field required [type=missing]",
    ),
    "crash": ("?: Segmentation fault (core dumped)", "?: Segmentation fault"),
}

DIFFERENT = {
    "type": (APPEND.replace("AttributeError", "TypeError"), APPEND),
    "attribute": ("AttributeError: 'DataFrame' object has no attribute 'ix'", APPEND),
    "attribute that is a prefix": ("AttributeError: 'DataFrame' object has no attribute 'app'", APPEND),
    "attribute that is longer": ("AttributeError: 'DataFrame' object has no attribute 'append_row'", APPEND),
    "private attribute": ("AttributeError: 'DataFrame' object has no attribute '_append'", APPEND),
    "attribute in another case": ("AttributeError: 'DataFrame' object has no attribute 'Append'", APPEND),
    "receiver": ("AttributeError: 'Series' object has no attribute 'append'", APPEND),
    "dtype as a name": (
        "AttributeError: module 'numpy' has no attribute 'float96'",
        "AttributeError: module 'numpy' has no attribute 'float128'",
    ),
    "module": ("ModuleNotFoundError: No module named 'torch'", "ModuleNotFoundError: No module named 'torchvision'"),
    "submodule": ("ModuleNotFoundError: No module named 'torch._six'", "ModuleNotFoundError: No module named 'torch'"),
    "module named as a device": (
        "ModuleNotFoundError: No module named 'cuda'",
        "ModuleNotFoundError: No module named 'mps'",
    ),
    "imported name": (
        "ImportError: cannot import name 'a' from 'lib'",
        "ImportError: cannot import name 'b' from 'lib'",
    ),
    "imported from": (
        "ImportError: cannot import name 'a' from 'lib'",
        "ImportError: cannot import name 'a' from 'other'",
    ),
    "keyword": (
        "TypeError: __init__() got an unexpected keyword argument 'proxy'",
        "TypeError: Client.__init__() got an unexpected keyword argument 'proxies'",
    ),
    "key": ("KeyError: 'price'", "KeyError: 'price list'"),
    "item": ("ValueError: 'pear' is not in list", "ValueError: 'plum' is not in list"),
    "CUDA error": ("RuntimeError: CUDA error: misaligned address", "AcceleratorError: CUDA error: invalid argument"),
    "numeric key": ("KeyError: 0", "KeyError: 1"),
    "key with a number": ("KeyError: 'layer 1'", "KeyError: 'layer 2'"),
    "negation": (
        "ValueError: the input array must be sorted along this axis",
        "ValueError: the input array must not be sorted along this axis",
    ),
    "one word": ("ValueError: the step size must be positive here", "ValueError: the step size must be finite here"),
    "same heading, other particulars": (
        STATE + 'Missing key(s) in state_dict: "fc.bias".',
        STATE + "size mismatch for fc.bias: copying a param with shape torch.Size([3]) from checkpoint.",
    ),
    "same first sentence, other name": (
        "ValueError: The model could not be loaded. Unknown layer 'Swish'.",
        "ValueError: The model could not be loaded. Unknown layer 'Gelu'.",
    ),
    "field": (
        "ValidationError: 1 validation error for User\nname\n  Field required",
        "ValidationError: 1 validation error for User\nage\n  Field required",
    ),
    "precision is not placement": (
        "RuntimeError: Input type (torch.cuda.HalfTensor) and weight type (torch.cuda.FloatTensor) should be the same",
        DEVICES + "found at least two devices, cuda:0 and cpu!",
    ),
    "product against target": (DTYPES, TARGET),
    "product against an older target": ("RuntimeError: expected scalar type Long but found Float", DTYPES),
    "older product against target": ("RuntimeError: expected scalar type Double but found Float", TARGET),
    "dtypes on one device": (
        "RuntimeError: expected device cpu and dtype Float but got device cpu and dtype Long",
        DEVICES + "found at least two devices, cuda:0 and cpu!",
    ),
    "two domains": ("ValueError: expected a nonnegative input", "ValueError: expected a positive input"),
    "property of another class": (
        "AttributeError: property 'n' of 'Box' object has no setter",
        "AttributeError: property 'n' of 'Bag' object has no setter",
    ),
    "missing against invalid": (
        "ValidationError: 1 validation error for User\nage\n  Field required",
        "ValidationError: 1 validation error for User\nage\n  Input should be a valid integer",
    ),
    "exceptions that mention a crash": ("OSError: helper died of SIGSEGV", "OSError: refusing, as it would segfault"),
    "another operator": ("ValueError: area: the ring is open", "ValueError: length: the ring is open"),
    "operator before too little": ("ValueError: bad axis", "ValueError: area: bad axis"),
    "another aside": ("OSError: the tile failed to load (timeout)", "OSError: the tile failed to load (forbidden)"),
    "negation in a paraphrase": ("ValueError: rings should be closed here", "ValueError: rings mustn't be closed here"),
    "plural of a name": ("TypeError: the layer has no option 'size'", "TypeError: the layer has no option 'sizes'"),
    "pytest against any assert": ("AssertionError: assert total == 3", "AssertionError"),
    "another comparison": ("AssertionError: assert 2 == 3", "AssertionError: assert 2 > 3"),
    "message against none": ("AssertionError: totals differ", "AssertionError"),
    "values against none": ("AssertionError: 3 != 4", "AssertionError"),
    "values against words": ("AssertionError: 3 != 4", "AssertionError: Torch not compiled with CUDA enabled"),
    "nothing shown": ("?: ", APPEND),
    "too little shown": ("?: object", APPEND),
    "exception against a crash": ("RuntimeError", "?: Segmentation fault"),
    "other crash": ("?: Segmentation fault", "?: Aborted"),
}


@pytest.mark.parametrize(("reported", "seen"), SAME.values(), ids=SAME)
def test_same_failure_is_recognised(reported, seen):
    assert same_failure(failure(reported), failure(seen))


@pytest.mark.parametrize(("reported", "seen"), DIFFERENT.values(), ids=DIFFERENT)
def test_another_failure_is_told_apart(reported, seen):
    assert not same_failure(failure(reported), failure(seen))


@pytest.mark.parametrize(
    ("line", "reported", "seen", "expected"),
    [
        (APPEND, ["pandas/core/generic.py:__getattr__"], ["pandas/core/base.py:lookup"], True),
        (NONE, [], ["lib/io.py:load"], True),
        (NONE, ["lib/io.py:load", "lib/io.py:_parse"], ["lib/_io.py:load", "lib/_reader.py:_scan"], True),
        (NONE, ["lib/io.py:Reader.load"], ["lib/files.py:load"], True),
        (NONE, ["lib/io.py:load"], ["other/io.py:load"], False),
        (NONE, ["lib/io.py:load"], ["lib/plot.py:draw"], False),
        (NONE, ["lib/io.py:load"], ["script.py:<module>"], False),
        (NONE, ["mine.py:<module>"], ["script.py:<module>", "lib/io.py:load"], True),
        (NONE, ["mine.py:train"], ["script.py:<module>", "script.py:train"], True),
        (NONE, ["mine.py:train"], ["script.py:<module>", "script.py:load"], False),
        ("AssertionError", ["mine.py:<module>"], ["script.py:<module>"], True),
        ("AssertionError", ["mine.py:<module>"], ["script.py:<module>", "lib/io.py:load"], False),
        ("AssertionError", ["lib/io.py:load"], ["script.py:<module>", "lib/io.py:load"], True),
        ("KeyError: 'a'", ["pandas/core/frame.py:__getitem__"], ["script.py:<module>"], False),
    ],
)
def test_frames_decide_only_where_the_message_says_little(line, reported, seen, expected):
    assert same_failure(failure(line, *reported), failure(line, *seen)) is expected


@pytest.mark.parametrize(
    ("shown", "reported_in", "seen_in", "statement", "expected"),
    [
        ("2 == 3", "test_sum", "test_sum", "", True),
        ("2 == 3", "test_sum", "test_sum", "assert total == 3", True),
        ("2 == 3", "test_sum", "test_sum", "assert total == 4", False),
        ("2 == 3", "test_sum", "test_mean", "assert mean == 3", False),
        ("2 == 3", "test_sum", "<module>", "assert total == 3", True),
        ("2 == 3", "test_sum", "<module>", "", False),
        ("2 == 3", None, "<module>", "assert total == wanted", True),
        ("2 == 3", None, "<module>", "assert total > 3", False),
        ("2 == 3", None, "<module>", "assert ready", False),
        ("'a in b' == 'c'", None, "<module>", "assert name == 'c'", True),
        ("<Box at 0x1> is None", None, "<module>", "assert box is None", True),
        ("False", None, "<module>", "assert close(a, b)", True),
        ("not True", None, "<module>", "assert close(a, b)", False),
    ],
)
def test_pytests_assertion_is_a_bare_one_only_with_evidence(shown, reported_in, seen_in, statement, expected):
    reported = failure(f"AssertionError: assert {shown}", *([f"mine.py:{reported_in}"] if reported_in else []))
    assert same_failure(reported, failure("AssertionError", f"script.py:{seen_in}"), statement) is expected


@settings(deadline=None, max_examples=150)
@given(st.sampled_from(["KeyError", "ValueError"]), st.text(st.characters() | st.sampled_from("'\"/\\. \n(0x")))
def test_every_failure_is_the_same_as_itself(kind, message):
    assert same_failure(Failure(kind, message), Failure(kind, message))


def test_key_that_ends_in_a_quote_is_itself():
    inches = Failure("KeyError", "'width 3\"'")
    assert (same_failure(inches, inches), same_failure(inches, Failure("KeyError", "'width 4\"'"))) == (True, False)
