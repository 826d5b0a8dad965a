import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.investigation.symptoms.outputs import comparable, fits_of, same, steady_part
from workers.investigation.symptoms.tokens import Level


def best_level(quoted, *outputs):
    return max((fit.level for fit in fits_of(quoted, outputs)), default=None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(1.0, 2)", "(np.float64(1.0), np.int64(2))"),
        ("[True, 'a']", "[np.True_, np.str_('a')]"),
        ("Union(FiniteSet(1, f(2, 3)), EmptySet())", "Union({f(2, 3), 1}, EmptySet)"),
        ("{'b', 'a'}", "{'a', 'b'}"),
        ("OrderedDict([('b', (1, 2)), ('a', 2)])", "OrderedDict({'b': (1, 2), 'a': 2})"),
        ("array([ 1.,  2.])", "array([1., 2.])"),
        ("[1,\n 2]", "[1, 2]\n"),
        ("<Box at 0x7f00aa>", "<Box at 0x7f11bb>"),
        ("0.30000000000000004", "0.3"),
        ("Int64Index([1], dtype='int64')", "Index([1], dtype='int64')"),
    ],
)
def test_new_way_to_print_a_value_is_no_change(old, new):
    assert same(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1", "1.0"),
        ("2", "(2,)"),
        ("[1, 2]", "[2, 1]"),
        ("'a b'", "'a  b'"),
        ("'1'", "1"),
        ("-1", "1"),
        ("1.10.0", "1.1.0"),
        ("007", "7"),
        ("OrderedDict({'a': 1, 'b': 2})", "OrderedDict({'b': 2, 'a': 1})"),
        ("", "None"),
    ],
)
def test_other_value_is_a_change(old, new):
    assert not same(old, new)


@pytest.mark.parametrize(
    ("quoted", "outputs", "level"),
    [
        ("a\nb", ["setting\n", "a\n", "b\n"], Level.EXACT),
        ("4.5", ["mean: 4.5\n"], Level.EXACT),
        ("[1, 2, ..., 9]", ["[1, 2, 3, 4, 9]\n"], Level.EXACT),
        ("x  y\n0  1  2", ["   x   y\n0  1   2\n"], Level.VALUE),
        ("0.33", ["0.3333333333\n"], Level.LOOSE),
        ("5", ["5.0\n"], Level.LOOSE),
        ("[1, 2]", ["[1 2]\n"], Level.LOOSE),
        ("[1, 2]", ["array([1, 2], dtype=int8)\n"], Level.LOOSE),
        ("abc", ["'abc'\n"], Level.LOOSE),
        ("x^2", ["x**2\n"], Level.LOOSE),
        ("0  1", ["0    1\nName: a, dtype: int64\n"], Level.VALUE),
        ("2", ["[1, 2]\n"], None),
        ("2", ["12\n"], None),
        ("5", ["5.4\n"], None),
        ("0.5", ["0.54\n"], None),
        ("[1, 2]", ["[1, 2, 3]\n"], None),
        ("x", ["2*x\n"], None),
        ("...", ["anything\n"], None),
    ],
)
def test_quotation_is_found_only_where_it_is_the_value(quoted, outputs, level):
    assert best_level(quoted, *outputs) is level


def test_what_differs_between_two_runs_is_ignored_unless_it_is_all_there_is():
    steady = steady_part("12 rows in 0.31 s", "12 rows in 0.29 s")
    assert same(steady, "12 rows in 7.0 s")
    assert not same(steady, "13 rows in 0.31 s")
    assert steady_part("[0.1, 0.7]", "[0.4, 0.2]") is None


@pytest.mark.parametrize(
    ("quoted", "output", "expected"),
    [
        ("3", "total: 4", True),
        ("[1, 2]", "[1, 2, 3]", True),
        ("True", "False", True),
        ("empty", "[]", False),
        ("x²", "x**2", False),
    ],
)
def test_only_values_of_one_form_can_contradict_each_other(quoted, output, expected):
    assert comparable(quoted, output) is expected


@given(st.text(st.sampled_from([*"()[]{},:'\".-e 01a\n", "…"]), max_size=40) | st.text(max_size=20))
def test_any_text_is_the_same_as_itself_at_every_level(text):
    assert all(same(text, text, level) for level in Level)
    assert all(fit.first == fit.last == 0 for fit in fits_of(text, [text]))
    assert isinstance(comparable(text, text), bool)


@pytest.mark.parametrize(
    ("later", "is_the_same"),
    [
        ("x (lev) float64 0.3151 0.7079 0.3093 ... 0.1166 0.6498", True),
        ("x (lev) float64 0.00123 ... 0.6498", True),
        ("x (lev) float32 0.3151 0.7079 0.3093 ... 0.1166 0.6498", False),
        ("x (lev) float64 0.3151 0.7079", False),
    ],
)
def test_row_of_random_numbers_that_is_cut_to_a_width_may_hold_more_or_fewer(later, is_the_same):
    head = "Dimensions and data variables:\n"
    steady = steady_part(
        f"{head}x (lev) float64 0.04775 0.8562 ... 0.08485", f"{head}x (lev) float64 0.5 0.25 ... 0.75"
    )
    assert same(steady, head + later) is is_the_same
