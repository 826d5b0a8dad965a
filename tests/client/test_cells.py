import pytest

from reprobot_client.cells import needed_by_last

# A cell that the last one does not depend on starts with a minus.
SESSIONS = {
    "a later value replaces an earlier": ["-x = 1", "-y = x", "x = 2", "f(x)"],
    "a chain": ["import numpy as np", "-import os", "a = np.ones(3)", "b = a * 2", "-c = a + 1", "b[9]"],
    "changes in place": ["d = load()", "-d.head()", "d['a'] = 1", "d.dropna(inplace=True)", "-print(d)", "d.b"],
    "a cell that ran twice": ["n = 0", "n += 1", "n += 1", "1 / (n - 2)"],
    "a global that is set after its function": ["def f(): return scale", "-other = 1", "scale = 0", "1 / f()"],
    "a global that a method reads": ["class A:\n def go(self): return k", "a = A()", "-k = 1", "k = 0", "a.go()"],
    "a function that changes a global": ["xs = []", "def add(): xs.append(1)", "add()", "xs[5]"],
    "an alias": ["a = [1]", "b = a", "b.clear()", "a[0]"],
    "a result that is kept": ["m = Model()", "history = m.fit(1)", "-total = m.count()", "m.predict()"],
    "a file": ["open('a.txt', 'w').write('x')", "-open('b.txt', 'w')", "int(open('a.txt').read())"],
    "a seed": ["import random", "random.seed(0)", "1 / random.randint(0, 1)"],
    "a star": ["from math import *", "sqrt(-1)"],
    "a branch that may not run": ["x = 1", "if flag: x = 2", "x.y"],
    "a comprehension's own variable": ["x = 1", "-ys = [x for x in range(3)]", "x.y"],
    "submodules": ["import a.b", "import a.c", "a.b.f()"],
}


@pytest.mark.parametrize("cells", SESSIONS.values(), ids=SESSIONS)
def test_the_last_cell_has_just_the_cells_that_it_depends_on(cells):
    kept = needed_by_last([cell.removeprefix("-") for cell in cells])
    assert [cells[position] for position in kept] == [cell for cell in cells if not cell.startswith("-")]
