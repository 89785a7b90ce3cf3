import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.syntax.signatures import parameters_of
from indexer.syntax.source_file import parse

OUTLINES = {
    "a.py": ("class A:\n    x = 1\n    def f(self, a, *, b=1):\n        self.y = z = a\n", "A A.x A.f A.y", "self a b"),
    "a.ts": ("export class A { x = 1; f(a: T, b?: U) { const z = { g() {} } } }", "A A.x A.f", "a b"),
    "a.js": ("class A { x = 1; f(a, b = 1) { let z } }", "A A.x A.f", "a b"),
    "a.java": ("class A<T> { int x; A() {} void f(int a, T... b) { int z; } }", "A A.x A.constructor A.f", "a b"),
    "a.go": ("package a\ntype A struct{ x int }\nfunc (r *A) f(a, b int) { z := a }\n", "A A.x A.f", "a b"),
    "a.rs": ("struct A { x: u8 }\nimpl A { fn f(&self, a: u8) { let z = a; } }", "A A.x A A.f", "self a"),
    "a.c": ("typedef struct { int x; } A;\n#define N 1\nint *f(A *a, int b[]) { int z; }", "A A.x N f", "a b"),
    "a.cpp": ("class A { int x; };\nvoid A::f(int a, int b = 1) { int z; }", "A A.x A.f", "a b"),
}


@pytest.mark.parametrize("path", OUTLINES)
def test_outline_and_parameters(path):
    source, names, parameters = OUTLINES[path]
    outline = parse(path, source).outline
    assert [definition.qualified for definition in outline] == names.split()
    assert [p.name for p in parameters_of(next(d for d in outline if d.name == "f"))] == parameters.split()


IMPORTS = 'import { a as b } from "./a"; use crate::{a, b::*}; from . import * #include "a.h" import a.B; require('
WORDS = sorted(
    {word for source, _, _ in OUTLINES.values() for word in source.split(" ")} | {*IMPORTS.split(), "\n", "账"}
)


@settings(max_examples=400)
@given(st.sampled_from(sorted(OUTLINES)), st.lists(st.sampled_from(WORDS), max_size=40).map(" ".join))
def test_any_text_gives_definitions_that_stand_in_it(path, text):
    file = parse(path, text)
    for definition in file.definitions:
        assert 1 <= definition.start_line <= definition.line <= definition.end_line <= len(file.lines)
        parameters_of(definition)


def test_deep_nesting_and_circles_end(review_of):
    circle = "from b import *\nclass A(B): pass\nx = x[0].y\nx = x[1].y\nx.load()\n" + "A()" + ".load()" * 100 + "\n"
    files = {
        "a.py": circle,
        "b.py": "from a import *\nclass B(A):\n    def load(self): pass\n",
        "c.py": "x = " + "[" * 3000 + "]" * 3000,
    }
    review = review_of(files, {"b.py": "from a import *\nclass B(A): pass\n", "c.py": "y = " + "[" * 3000 + "]" * 3000})
    assert review.findings[0].check == "removed-name"
    assert [(gap.path, gap.fatal) for gap in review.unchecked if "deeply" in gap.reason.en] == [("c.py", True)]
