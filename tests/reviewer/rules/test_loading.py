import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewer.rules.loading import read_rules
from reviewer.rules.patterns import find

GOOD = "rules:\n  - {id: good, guidance: Be kind.}\n"
BOMB = "rules:\n  - &a0 [x, x]\n" + "".join(f"  - &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("rules:\n  - id: a\n   b: c\n", "line 3"),
        ("- a\n", "only two lists"),
        (GOOD + "command: make\n", "line 3: it may hold only"),
        (GOOD + "rules: []\n", "line 3: `rules` is given twice"),
        (GOOD + "\x01", "line 3"),
        (BOMB, "aliases expand"),
        ("rules: &a [*a]", "deeper"),
        ("[" * 600, "deeper"),
        ("#" * 100_001, "100,000"),
        (None, "must be text"),
    ],
    ids=range(10),
)
def test_a_broken_file_names_its_cause(text, said):
    book = read_rules(text)
    (problem,) = book.problems
    assert said in problem.en
    assert not book.team
    assert len(book.in_force) == 4


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("{id: a, guidance: b, command: make}", "`command`: no such field"),
        ("{id: a, guidance: b, verdict: fatal}", "may-break"),
        ("{id: good, guidance: b}", "earlier rule"),
        ("{id: a, message: b}", "give one of"),
        ("{id: a, message: b, pattern: f()}", "`language`"),
        ("{id: a, language: go, pattern: f()}", "`message`"),
        ("{id: a, message: b, language: cobol, pattern: f()}", "'python'"),
        ("{id: a, message: b, language: python, pattern: 'f($A'}", "not valid python"),
        ("{id: a, message: b, language: java, rule: {any: [{pattern: 'f($A'}]}}", "not valid java"),
        ("{id: a, message: b, language: python, rule: {kind: nope}}", "nope"),
        ("{id: a, message: b, language: python, rule: {kind: call, regex: (}}", "unclosed group"),
        ("{id: a, message: b, language: python, rule: {kinds: call}}", "unknown field"),
        ("!!python/name:os.getcwd ''", "constructor"),
        ("{id: a, guidance: 2024-13-45}", "month"),
        ("words", "dictionary"),
    ],
)
def test_a_broken_rule_costs_only_itself(rule, said):
    book = read_rules(f"{GOOD}  - {rule}\n")
    (problem,) = book.problems
    assert said in problem.en
    assert "line 3" in problem.en
    assert [rule.id for rule in book.team] == ["good"]


@pytest.mark.parametrize(
    ("language", "pattern", "code"),
    [
        ("python", "print($$$)", "print(1, 2)"),
        ("python", "def $F($$$A): $$$B", "def f(a):\n  pass"),
        ("go", "fmt.Println($A)", "package a\nfunc f() { fmt.Println(1) }"),
        ("go", "func $F($$$) { $$$ }", "package a\nfunc f(a int) { g() }"),
        ("c", "gets($A)", "void f() { if (gets(a)) g(); }"),
        ("cpp", "delete $A", "void f() { delete a; }"),
        ("java", "$E.printStackTrace()", "class A { void f() { e.printStackTrace(); } }"),
        ("rust", "$A.unwrap()", "fn f() { a.unwrap(); }"),
        ("typescript", "$A as any", "f(a as any)"),
    ],
)
def test_patterns_as_people_write_them_match(language, pattern, code):
    book = read_rules(f"rules: [{{id: a, message: b, language: {language}, pattern: '{pattern}'}}]")
    assert book.problems == []
    assert len(list(find(book.team[0], code, language))) == 1


def test_defaults_are_switched_off_or_replaced():
    book = read_rules("disable: [tls-unverified, tls]\nrules: [{id: sql-injection, guidance: Use the ORM.}]")
    assert [rule.id for rule in book.in_force] == ["sql-injection", "shell-injection", "committed-secret"]
    assert book.in_force[0].guidance
    assert len(book.problems) == 1


PIECES = ["id: a", "id: [", "guidance: b", "paths: '!'", "paths: '[z-a]'", "<<: 1", "? [a]: b", "rule: {1: 2}", "*x"]
PIECES += ["message: {en: a}", "message: m", "language: c", "pattern: ''", "also: [{}]", "near: !!int x", "rule: {}"]


@given(st.lists(st.sampled_from(PIECES), max_size=5))
def test_a_rule_is_applied_or_reported(pieces):
    book = read_rules(f"rules:\n  - {{{', '.join(pieces)}}}\n")
    assert len(book.team) + len(book.problems) == 1
