import pytest

PROJECT = {
    "pkg/__init__.py": "",
    "pkg/money.py": "def round_cents(x):\n    return round(x, 2)\n\ndef label():\n    return 'Total due now'\n",
    "pkg/invoice.py": "from pkg.money import round_cents\n\ndef total(rows):\n    return round_cents(sum(rows))\n",
    "pkg/report.py": "from pkg import invoice\n\ndef yearly(rows):\n    return invoice.total(rows)\n",
    "pkg/unrelated.py": "def greet():\n    return 'hello'\n",
    "tests/test_all.py": """\
from pkg import money, report, unrelated

def test_greeting():
    assert unrelated.greet()

def test_year():
    assert report.yearly([1]) == 1

class TestMoney:
    def test_cents(self):
        assert money.round_cents(1) == 1

def test_page(browser):
    assert "Total due now" in browser.text
""",
}


def test_the_graph_orders_files_and_tests_by_distance(review_of):
    review = review_of(PROJECT, {"pkg/money.py": PROJECT["pkg/money.py"].replace("round(x, 2)", "int(x * 100) / 100")})
    assert [(place.path, place.line, place.reason.en) for place in review.affected] == [
        ("pkg/invoice.py", 4, "uses `round_cents`"),
        ("pkg/report.py", 4, "uses `total`, which leads to `round_cents`"),
    ]
    assert [test.command for test in review.tests[:2]] == [
        "pytest tests/test_all.py::TestMoney::test_cents",
        "pytest tests/test_all.py::test_year",
    ]


def test_a_test_that_spells_out_reworded_text_comes_first(review_of):
    review = review_of(PROJECT, {"pkg/money.py": PROJECT["pkg/money.py"].replace("Total due now", "Please pay")})
    assert review.tests[0].name == "test_page"


@pytest.mark.parametrize(
    ("path", "source", "tests", "command"),
    [
        (
            "a.go",
            "package a\nfunc Add() int { return 1 }\n",
            {"a_test.go": "package a\nfunc TestAdd(t *T) { Add() }\n"},
            "go test ./ -run '^TestAdd$'",
        ),
        (
            "src/lib.rs",
            "fn add() -> u8 { 1 }\nmod tests {\n#[test]\nfn adds() { super::add(); }\n}\n",
            {},
            "cargo test tests::adds",
        ),
        (
            "a.ts",
            "export function add() { return 1 }\n",
            {
                "package.json": '{"devDependencies": {"vitest": "3"}}',
                "a.test.ts": "import { add } from './a'\ndescribe('a', () => {\n it('adds `up`', () => add())\n})\n",
            },
            "npx vitest run -t 'adds `up`' a.test.ts",
        ),
        (
            "A.java",
            "class A {\n static int add() { return 1; }\n}\n",
            {"pom.xml": "", "ATest.java": "class ATest {\n @Test void adds() { A.add(); }\n}\n"},
            "mvn test '-Dtest=ATest#adds'",
        ),
        (
            "a.h",
            "int add() { return 1; }\n",
            {"a_test.cc": '#include "a.h"\nTEST(Sums, Adds) { add(); }\n'},
            "ctest -R Sums.Adds",
        ),
    ],
)
def test_each_language_has_a_command_for_one_test(review_of, path, source, tests, command):
    review = review_of({path: source} | tests, {path: source.replace("1", "2")})
    assert review.tests[0].command == command
