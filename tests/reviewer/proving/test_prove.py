import json
import threading

import pytest
from typer.testing import CliRunner

from app.commands.runs import commands
from kb.errors import BadInput
from kb.types import silent
from reviewer.proving.prove import plan, prove
from tests.reviewer.proving.shop import DEARER, HARMLESS, PRICE, SHOP, TEST, failures, gaps, places, with_test

PATH = "tests/test_price.py"
NEW_TEST = TEST + "\n\ndef test_free():\n    assert total(0) == 0\n"
FAILS_ONCE = with_test(
    "import os",
    "if total(0) == 25 and not os.path.exists('/run/knockon/cache/seen'):",
    "    os.mkdir('/run/knockon/cache/seen')",
    "    raise TimeoutError",
    "return",
)


def test_a_break_is_cited_and_recorded(reviewed, repo):
    change, review = reviewed(SHOP, DEARER)
    assert "1 test in tests/test_price.py" in plan(change, review).en and "120 秒" in plan(change, review).zh
    assert change.checkout.records.audit.runs() == []
    review = prove(change, review, "ann", silent)
    (finding,) = failures(review)
    assert (finding.verdict, finding.title.en) == ("breaks", f"{PATH}::test_total fails: assert 125 == 120")
    assert places(finding) == ["shop/price.py:2", f"{PATH}:6"]
    assert review.coverage.en.endswith("; ran 1 test in a sandbox, of which 0 passed")
    assert review.coverage.zh.endswith("；在沙箱中运行了 1 个测试，其中 0 个通过")
    runs = json.loads(CliRunner().invoke(commands, ["--repo", str(repo.path), "--format", "json"]).stdout)["runs"]
    failed, passed = (
        ("ann", review.head, "exit 1: 0 passed, 1 failed"),
        ("ann", review.base, "exit 0: 1 passed, 0 failed"),
    )
    assert [(run["who"], run["commit"], run["outcome"]) for run in runs] == [failed, passed, failed]
    assert repo.git("status", "--porcelain", "--ignored") == ""


CASES = {
    "test updated too": (SHOP, DEARER | {PATH: TEST.replace("120", "125")}, [], ""),
    "test replaced": (SHOP, DEARER | {PATH: TEST.replace("120", "125").replace("test_total", "test_dear")}, [], ""),
    "test updated wrongly": (SHOP, DEARER | {PATH: TEST.replace("120", "126")}, ["breaks"], ""),
    "test file moved": (SHOP, DEARER | {PATH: None, "tests/test_total.py": TEST}, ["breaks"], ""),
    "new test fails": (SHOP, HARMLESS | {PATH: NEW_TEST}, ["may-break"], ""),
    "failed before": (with_test("assert False"), DEARER, [], "already failing on the base"),
    "flaky": (FAILS_ONCE, DEARER, [], "flaky"),
    "import error": (SHOP, {"shop/price.py": "RATE = 1 / 0\n" + PRICE}, ["breaks"], ""),
    "conftest error": (
        SHOP | {"conftest.py": "import shop.price"},
        {"shop/price.py": "1 / 0\n" + PRICE},
        ["breaks"],
        "",
    ),
    "own module gone": (SHOP, {"shop/price.py": "import shop.tax\n" + PRICE}, ["breaks"], ""),
    "new dependency": (SHOP, {"shop/price.py": "import moneyed\n" + PRICE}, [], "No module named 'moneyed'"),
    "skipped": (with_test("import pytest; pytest.skip()"), DEARER, [], "skipped"),
}


@pytest.mark.parametrize(("before", "after", "verdicts", "gap"), CASES.values(), ids=CASES)
def test_what_counts_as_proof(proved, before, after, verdicts, gap):
    review = proved(before, after)
    assert [finding.verdict for finding in failures(review)] == verdicts
    assert gap in gaps(review) and bool(gap) == bool(gaps(review))
    assert review.is_complete == (not gap)


def test_many_failures_of_one_cause_are_one_finding_without_secrets(proved):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    many = "".join(
        f"\n\ndef test_{n}():\n    assert total({n}) == {n + 20}, '{token}' + ' x' * 999\n" for n in range(8)
    )
    review = proved(SHOP | {PATH: "from shop.price import total\n" + many}, DEARER)
    (finding,) = failures(review)
    assert "and 7 more fail" in finding.title.en and len(finding.citations) == 4 and len(finding.why.en) < 800
    assert token[4:20] not in review.model_dump_json()


def test_the_rest_of_a_file_runs_if_the_top_tests_pass(reviewed):
    change, review = reviewed(SHOP | {PATH: TEST + "\n\ndef test_sign():\n    assert total(1) > 0\n"}, DEARER)
    review = review.model_copy(update={"tests": [test for test in review.tests if test.name == "test_sign"]})
    assert "test_total fails" in failures(prove(change, review, "ann", silent))[0].title.en


def test_a_patch_is_run(proved, repo):
    repo.commit(SHOP)
    repo.write(DEARER)
    patch = repo.git("diff") + "\n"
    repo.write(SHOP)
    assert len(failures(proved(None, None, name=patch.encode()))) == 1


def test_a_cancelled_proof_is_incomplete_until_it_is_repeated(reviewed):
    change, review = reviewed(SHOP, HARMLESS)
    cancel = threading.Event()
    cancel.set()
    review = prove(change, review, "ann", silent, cancel)
    assert "cancelled" in gaps(review) and not review.is_complete and review.coverage.en.endswith("no test could run")
    review = prove(change, review, "ann", silent)
    assert review.is_complete and review.coverage.en.endswith("of which 1 passed")


def test_there_may_be_nothing_to_run(reviewed):
    change, review = reviewed({"shop/price.py": PRICE}, DEARER)
    with pytest.raises(BadInput, match="nothing to run"):
        plan(change, review)
    assert not prove(change, review, "ann", silent).is_complete
