"""A syntax error is `breaks` only if neither a newer language version nor a lenient reader explains it."""

BASES = {
    "py": "x = 1\n",
    "go": "package a\n",
    "java": "class Z {}\n",
    "ts": "export const x = 1\n",
    "json": "{}\n",
}
UNPROVED = [
    ("py", "lazy import json\n"),
    ("py", "x = {**a for a in b}\n"),
    ("py", "x = a?.b ?? c\n"),
    ("py", "defer:\n    close()\n"),
    ("py", "def f() raises E:\n    pass\n"),
    ("go", "package a\nvar p = new(1+2)\n"),
    ("go", 'package a\nfunc f() {\n\tg(new("a"), new(h(1)))\n\tx := new(-1)\n\ti++\n}\n'),
    ("go", "package a\nfunc (s S) Map[T any](f func() T) {}\n"),
    ("java", "import module java.base;\nclass A {}\n"),
    ("java", 'class A { A() { String s = """\n ("a\n """; super(); } }\n'),
    ("ts", "import defer * as m from 'm'\nconst x = /\\(/\n"),
    ("json", '{ // why\n"url": "http://a/*", /* b */\n}\n'),
]
PROVED = [
    ("py", "def f()\n    pass\n"),
    ("py", "x = 1 +\n"),
    ("py", "x = 'a\n"),
    ("py", "x = {**a for a in b}\ny = f(1\n"),
    ("py", "lazy import json\nif x\n    pass\n"),
    ("go", 'package a\nvar s = "a\n'),
    ("go", "package a\nvar p = new(1+2)\nfunc f() {\n"),
    ("java", "class A { void f() {\nint x = 1\nint y = 2;\n} }\n"),
    ("java", "class A { int x = ; }\n"),
    ("json", '{ // why\n"a": 1 "b": 2}\n'),
]


def list_broken_paths(review):
    return {f.citations[0].path for f in review.findings if f.check == "syntax" and f.verdict == "breaks"}


def test_only_an_error_that_new_syntax_cannot_explain_breaks(review_of):
    unproved = {f"unproved{index}.{suffix}": text for index, (suffix, text) in enumerate(UNPROVED)}
    proved = {f"proved{index}.{suffix}": text for index, (suffix, text) in enumerate(PROVED)}
    after = unproved | proved
    review = review_of({path: BASES[path.partition(".")[2]] for path in after}, after)
    assert list_broken_paths(review) == set(proved)


def test_a_file_that_had_new_syntax_or_comments_can_still_break(review_of):
    before = {
        "a.py": "x = {**a for a in b}\n",
        "a.json": "// why\n{}\n",
        "b.json": "// why\n{}\n",
        "package.json": "{}",
    }
    after = {
        "a.py": before["a.py"] + "f(\n",
        "a.json": "// why\n{\n",
        "b.json": '// why\n{"a": 1,}\n',
        "package.json": "// why\n{}\n",
    }
    review = review_of(before, after)
    assert list_broken_paths(review) == {"a.py", "a.json", "package.json"}
    assert len([finding for finding in review.findings if finding.check == "syntax"]) == 3
