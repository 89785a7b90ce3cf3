import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.coverage import read_coverage
from kb.errors import BadInput
from reviewer.checks.coverage import with_coverage

PRICES = """\
def net(amount):
    return amount - 1


def gross(amount):
    if amount < 0:
        return max(
            amount - 1,
        )
    return amount
"""
TESTS = """\
from shop.prices import gross, net


def test_gross():
    assert gross(2)


def test_net():
    assert net(3)


def test_other():
    assert True
"""
BEFORE = {"shop/__init__.py": "", "shop/prices.py": PRICES, "tests/test_prices.py": TESTS}
AFTER = {"shop/prices.py": PRICES.replace("- 1", "- 2")}
RAN = {1: 1, 2: 1, 5: 1, 6: 1, 7: 0, 10: 1}


def lcov(path="shop/prices.py", ran=RAN, test=""):
    return "\n".join([f"TN:{test}", f"SF:{path}", *(f"DA:{n},{hits}" for n, hits in ran.items()), "end_of_record\n"])


def cobertura(name, source, doctype=""):
    lines = "".join(f'<line number="{n}" hits="{hits}"/>' for n, hits in RAN.items())
    return (
        f'<?xml version="1.0"?>{doctype}<coverage><sources><source>{source}</source></sources><packages><package>'
        f'<classes><class filename="{name}"><lines>{lines}</lines></class></classes></package></packages></coverage>'
    )


@pytest.fixture
def covered(repo, open_assistant):
    def prepared(before=BEFORE, after=AFTER):
        repo.commit(before)
        repo.git("checkout", "-qb", "change")
        repo.commit(after)
        reviews = open_assistant(repo).reviews
        commits = reviews.find("main...change")
        review = reviews.review(commits)
        return review, lambda report: with_coverage(reviews.change(commits), review, report.encode())

    return prepared


def titles(review, check="coverage"):
    return [finding.title.en for finding in review.findings if finding.check == check]


@pytest.mark.parametrize("form", ["xml", "lcov"])
def test_a_real_report_shows_the_line_that_never_ran_and_then_goes_stale(form, covered, repo, tmp_path):
    _, using = covered()

    def report():
        script = "import tests.test_prices as t; t.test_gross(); t.test_net()"
        (repo.path / "drive.py").write_text(script)
        for arguments in (["run", "--source=shop", "drive.py"], [form, "-o", tmp_path / "report"]):
            subprocess.run([sys.executable, "-Bm", "coverage", *arguments], cwd=repo.path, check=True)
        return (tmp_path / "report").read_text()

    review = using(report())
    assert titles(review) == ["No test reaches 1 changed line: shop/prices.py:8"]
    assert "reach 1 of 2 changed lines" in review.coverage.en
    repo.write({"shop/prices.py": "import os\n" + PRICES})
    stale = using(report())
    assert not titles(stale) and not stale.is_complete


def test_reports_that_do_not_fit_are_not_believed(covered):
    plain, using = covered()
    for ran in (RAN | {11: 0}, RAN | {3: 1}, RAN | {2: "1," + "A" * 22}):
        review = using(lcov(ran=ran))
        assert any(gap.fatal and "stale" in gap.reason.en for gap in review.unchecked)
        assert (review.findings, review.tests) == (plain.findings, plain.tests)


def test_a_report_of_another_repository_makes_the_review_incomplete(covered):
    _, using = covered()
    assert not using("SF:elsewhere/other.py\nDA:1,1\nend_of_record\n").is_complete


def test_the_guess_stays_only_where_the_report_is_silent(covered):
    before = {"shop/prices.py": PRICES, "shop/tax.py": "def tax(a):\n    return a - 1\n"}
    plain, using = covered(before, {path: text.replace("- 1", "- 2") for path, text in before.items()})
    assert "`net`" in titles(plain, "untested")[0]
    review = using(lcov(ran=dict.fromkeys(RAN, 1)))
    assert (titles(review), titles(review, "untested")) == ([], ["No test was found that reaches `tax`"])
    assert [gap.path for gap in review.unchecked] == ["shop/tax.py"]
    assert "no lines of `gross`" in using(lcov(ran={1: 1, 2: 1})).unchecked[-1].reason.en


def test_the_ranking_follows_the_report(covered):
    plain, using = covered()

    def names(review):
        return [test.name for test in review.tests]

    for name in ("test_other", "tests/test_prices.py::test_other[1]", "tests_test_prices_py__test_other"):
        review = using(lcov(test=name))
        assert names(review)[0] == "test_other" and "runs 1 changed line" in review.tests[0].reason.en
    assert names(using(lcov(test="test_other", ran=RAN | {2: 0})))[0] != "test_other"
    assert names(using(lcov(test="unit")))[0] == "test_net"
    assert names(using(lcov(ran=RAN | {2: 0, 7: 1})))[0] == "test_gross"
    assert sorted(names(using(lcov()))) == sorted(names(plain))


FILES = SimpleNamespace(files=["shop/prices.py", "prices.py", "src/lib/core.py", "a/x/util.py", "b/x/util.py"])
DOCTYPE = '<!DOCTYPE coverage SYSTEM "coverage-04.dtd">'


@pytest.mark.parametrize(
    ("report", "paths"),
    [
        (lcov("./shop/prices.py"), ["shop/prices.py"]),
        (lcov("prices.py"), ["prices.py"]),
        (lcov("/builds/team/app/shop/prices.py"), ["shop/prices.py"]),
        (lcov(r"C:\Work\Shop\Prices.py"), ["shop/prices.py"]),
        (lcov("lib/core.py"), ["src/lib/core.py"]),
        (lcov("/venv/site-packages/lib/core.py"), ["src/lib/core.py"]),
        (lcov("/venv/site-packages/other/prices.py"), []),
        (lcov("x/util.py"), []),
        (lcov("/ci/workshop/core.py"), []),
        (cobertura("prices.py", "/ci/shop", DOCTYPE), ["shop/prices.py"]),
        (cobertura(r"x\util.py", r"D:\ci\b"), ["b/x/util.py"]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_paths_are_matched(report, paths, encoding):
    found = read_coverage(report.replace("\n", "\r\n").encode(encoding), FILES)
    assert {path: file.ran for path, file in found.items()} == {p: {n: bool(h) for n, h in RAN.items()} for p in paths}


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("", "neither"),
        ('{"files": {}}', "neither"),
        ("<coverage><project/></coverage>", "neither"),
        ("<coverage/>", "no files"),
        ("<coverage>", "well-formed"),
        (cobertura("&a;", "", '<!DOCTYPE coverage [<!ENTITY a "b">]>'), "entities"),
        (cobertura("a", "").replace('hits="0"', ""), "hit count"),
        ("SF:a\nDA:x,1\nend_of_record", "Line 2"),
        ("SF:a\nDA:1,1", "cut short"),
    ],
)
def test_bad_reports_are_refused_with_the_cause(report, cause):
    with pytest.raises(BadInput, match=cause):
        read_coverage(report.encode(), FILES)


@given(st.lists(st.dictionaries(st.integers(1, 30), st.integers(0, 3), min_size=1), min_size=1, max_size=4))
def test_a_line_ran_if_it_ran_in_any_record(records):
    (file,) = read_coverage("".join(lcov(ran=ran) for ran in records).encode(), FILES).values()
    assert file.ran == {line: any(ran.get(line) for ran in records) for record in records for line in record}
