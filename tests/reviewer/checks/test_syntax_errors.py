import pytest

from tests.reviewer.checks.table import cases, check

CASES = """
### python
== a.py
x = 1
+def f(:  #!
### python: indentation
== a.py
def f():
    x = 1
+      y = 2 #!
### python: newer than this interpreter
== a.py
x = 1
+type X[T] = list[T]
### go
== a.go
package a
+func f() { x := } #!
### typescript: a lost brace
== a.ts
-export const f = () => { return 1 }
+export const f = () => { return 1 #!
### c: a macro that the grammar cannot read
== a.c
int x;
+void f(void) { FOR_EACH(struct item, x) { g(); } }
### json
== package.json
-{"a": 1}
+{"a": 1,} #!
### json: comments where they are allowed
== tsconfig.json
+// strict
{}
### yaml
== a.yml
a: 1
+b: c: d #!
### yaml: a custom tag and a template
== a.yml
a: 1
+b: !Ref c
== b.yml
a: 1
+{{- if .Values.b }}
### toml
== a.toml
a = 1
+a = 2 #!
b = 3
### broken before
== a.json
-{"a": 1,}
+{"a": 2,}
### conflict markers
== Makefile
all:
+<<<<<<< HEAD #!
+	a
+=======
+	b
+>>>>>>> other
### an underlined heading
== a.rst
Heading
+=======
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(CASES))
def test_syntax(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "syntax")


@pytest.mark.parametrize(
    ("path", "text", "breaks"),
    [
        ("a.py", "def f(:\n", True),
        ("a.go", "package a\nfunc f() { x := }\n", True),
        ("A.java", "class A { int f( { } }\n", True),
        ("a.c", "void f(void) { FOR_EACH(struct item, x) { g(); } }\n", False),
        ("tests/fixtures/a.py", "def f(:\n", False),
    ],
)
def test_an_added_file_that_does_not_parse(review_of, path, text, breaks):
    assert review_of({"README.md": "A\n"}, {path: text}).reaches("breaks") is breaks


def test_a_python_file_that_gains_a_nul_breaks(review_of):
    assert review_of({"a.py": "x = 1\n"}, {"a.py": "x = 1  # \0\n"}).reaches("breaks")
