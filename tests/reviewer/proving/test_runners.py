import os
import shutil
from pathlib import Path

import pytest
from pydantic import ValidationError

from reviewer.options import Options
from tests.reviewer.proving.shop import DEARER, HARMLESS, SHOP, failures, gaps, places

GO = "package shop\n\nfunc Total(net int) int {\n\treturn net + 20\n}\n"
GO_TEST = """\
package shop

import "testing"

func TestTotal(t *testing.T) {
\tt.Run("hundred", func(t *testing.T) {
\t\tif got := Total(100); got != 120 {
\t\t\tt.Errorf("got %d", got)
\t\t}
\t})
}
"""
JS_TEST = "describe('price', () => {\n  it('adds (20)', () => {\n    expect(total(100)).toBe(120)\n  })\n})\n"
JS = "function total(net) {\n  return net + 20\n}\n"
JS_PROJECTS = {
    "vitest": {
        "price.js": f"export {JS}",
        "price.test.js": "import { total } from './price.js'\n" + JS_TEST,
        "vitest.config.mjs": "export default { test: { globals: true } }",
    },
    "jest": {
        "price.js": JS + "module.exports = { total }\n",
        "price.test.js": "const { total } = require('./price')\n" + JS_TEST,
    },
}


@pytest.mark.parametrize(("value", "said", "line"), [("25", "got 125", 8), ("tax", "undefined: tax", 5)])
def test_go(proved, require, value, said, line):
    require("go", shutil.which("go"))
    before = {"go.mod": "module example.com/m\n\ngo 1.19\n", "shop/price.go": GO, "shop/price_test.go": GO_TEST}
    review = proved(before, {"shop/price.go": GO.replace("20", value)})
    assert not gaps(review)
    (finding,) = failures(review)
    assert finding.verdict == "breaks" and said in finding.title.en
    assert places(finding) == ["shop/price.go:4", f"shop/price_test.go:{line}"]


@pytest.mark.parametrize("tool", JS_PROJECTS)
@pytest.mark.parametrize(("old", "new", "said", "line"), [("20", "25", "125", 4), ("}\n", "}\nrate()\n", "rate", 3)])
def test_javascript(proved, repo, require, tool, old, new, said, line):
    modules = Path(os.environ.get("TEST_NODE_MODULES", ""))
    require(f"{tool}, in the folder that TEST_NODE_MODULES names,", (modules / tool).is_dir())
    (repo.path / "node_modules").symlink_to(modules.absolute())
    manifest = {"package.json": f'{{"devDependencies": {{"{tool}": "*"}}}}', ".gitignore": "node_modules"}
    files = JS_PROJECTS[tool]
    review = proved(files | manifest, {"price.js": files["price.js"].replace(old, new, 1)})
    assert not gaps(review)
    (finding,) = failures(review)
    assert finding.verdict == "breaks" and said in finding.title.en
    assert places(finding)[0].startswith("price.js") and places(finding)[1:] == [f"price.test.js:{line}"]


def test_a_missing_runner_leaves_the_review_incomplete(proved):
    review = proved(JS_PROJECTS["jest"], {"price.js": JS_PROJECTS["jest"]["price.js"].replace("20", "25")})
    assert "neither vitest nor jest" in gaps(review) and not review.is_complete


@pytest.mark.parametrize(
    ("command", "after", "said", "gap"),
    [
        ("python -m pytest -q --junitxml={report} {files}", DEARER, "test_total fails: assert 125 == 120", ""),
        ("grep -q 20 shop/price.py", DEARER, "exit status 1", ""),
        ("grep -q 20 shop/price.py", HARMLESS, "", ""),
        ("no-such-runner", DEARER, "", "could not run"),
    ],
)
def test_the_users_own_command(proved, command, after, said, gap):
    review = proved(SHOP, after, test_command=command)
    assert [said in finding.title.en for finding in failures(review)] == [True] * bool(said), gaps(review)
    assert gap in gaps(review) and review.is_complete == (not gaps(review)) == (not gap)


@pytest.mark.parametrize("given", [{"test_command": "make 'test"}, {"test_mounts": ["data"]}, {"run_tests": "yes"}])
def test_bad_settings_are_refused(given):
    with pytest.raises(ValidationError):
        Options(**given)


def test_an_unhandled_rejection_fails_vitest_though_its_report_passes(proved, repo, require):
    modules = Path(os.environ.get("TEST_NODE_MODULES", ""))
    require("vitest, in the folder that TEST_NODE_MODULES names,", (modules / "vitest").is_dir())
    (repo.path / "node_modules").symlink_to(modules.absolute())
    files = JS_PROJECTS["vitest"] | {"package.json": "{}", ".gitignore": "node_modules"}
    rejecting = files["price.js"].replace("  return", "  Promise.reject(new Error('lost'))\n  return")
    review = proved(files, {"price.js": rejecting})
    (finding,) = failures(review)
    assert finding.verdict == "breaks"
    assert "exit status 1" in finding.title.en
    assert review.coverage.en.endswith("of which 1 passed, and the run itself failed")


EXITS_AFTER_PASSING = "import atexit, os\natexit.register(os._exit, 1)\n"


@pytest.mark.parametrize("command", ["", "python -m pytest -q --junitxml={report} {files}"])
def test_a_failing_exit_status_counts_though_every_test_passes(proved, command):
    review = proved(SHOP, {"shop/price.py": EXITS_AFTER_PASSING + HARMLESS["shop/price.py"]}, test_command=command)
    assert [finding.verdict for finding in failures(review)] == ["breaks"]


def test_an_exit_status_that_the_base_shares_is_no_break(proved):
    review = proved(SHOP | {"shop/__init__.py": EXITS_AFTER_PASSING}, HARMLESS)
    assert not failures(review)
    assert "already failing" in gaps(review)


def test_an_exit_status_counts_where_the_base_has_no_tests(proved):
    before = {path: text for path, text in SHOP.items() if not path.startswith("tests/")}
    review = proved(before, SHOP | {"shop/price.py": EXITS_AFTER_PASSING + HARMLESS["shop/price.py"]})
    assert [finding.verdict for finding in failures(review)] == ["may-break"]


def test_a_timeout_in_the_second_run_leaves_the_review_incomplete(proved):
    hanging = "\n\ndef test_other():\n    __import__('time').sleep(60)\n"
    tests = "from shop.price import total\n" + "".join(f"def test_total_{n}():\n    total({n})\n" for n in range(10))
    review = proved(SHOP | {"tests/test_price.py": tests + hanging}, HARMLESS, test_seconds=4)
    assert "the rest of the tests here" in gaps(review)
    assert not review.is_complete
