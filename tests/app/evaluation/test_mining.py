import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from app.commands.mining import mine
from app.evaluation.mining.companions import companions
from app.evaluation.mining.complete import complete
from app.evaluation.mining.past import MIN_COMMITS, Past
from app.evaluation.mining.regressions import regressions
from app.evaluation.mining.source_text import bracketed, code_of, dialect_of
from app.evaluation.mining.stale_uses import stale_uses
from app.evaluation.mining.undone_fixes import undone_fixes
from app.evaluation.run import run_scenarios
from app.evaluation.scenario import read_scenarios
from indexer.git.repository import Repository
from kb.errors import BadInput
from reviewer.options import Options
from tests.support import BILLING, Repo

GUARD = '    if not request.idempotency_key:\n        raise ValueError("a charge needs an idempotency key")\n'
UNGUARDED = {"billing/charge.py": BILLING["billing/charge.py"].replace(GUARD, "")}
GUARDED = {"billing/charge.py": BILLING["billing/charge.py"]}


def start(repo, files):
    repo.commit(files, "Start")
    for _ in range(MIN_COMMITS):
        repo.git("commit", "--allow-empty", "-qm", "Nothing")


def past_of(repo):
    return Past(Repository(repo.path), 100, 0)


def run_mine(repo, *arguments):
    command = typer.Typer()
    command.command()(mine)
    return CliRunner().invoke(command, ["--repo", str(repo.path), *map(str, arguments)], catch_exceptions=False)


LOAD, CALL = "def load(a, b):\n    pass\n", "import lib\nlib.load(1, 2)\n"
GO, JAVA = "package p\nfunc (s *S) Load({}) {{}}\n", "class Lib {{\n  public static int load({}) {{}}\n}}\n"
USES = {
    "renamed": ("py", LOAD, LOAD.replace("load", "read"), CALL, "lib.read(1, 2)\n", [2]),
    "fewer parameters": ("py", LOAD, "def load(a):\n    pass\n", CALL, "lib.load(1)\n", [2]),
    "keyword gone": ("py", LOAD, "def load(a, c):\n    pass\n", "lib.load(1, b=2)\n", "lib.load(1, c=2)\n", [1]),
    "go": ("go", GO.format("a, b int"), GO.format("a int"), "s.Load(f(1, 2), 3)\n", "s.Load(1)\n", [1]),
    "java": ("java", JAVA.format("Map<A, B> a"), JAVA.format("A a, B b"), "Lib.load(m);\n", "Lib.load(a, b);\n", [1]),
    "rust": ("rs", "fn load(&self) {}\n", "fn load(&self, a: u8) {}\n", "s.load();\n", "s.load(1);\n", [1]),
    "c": ("c", "int load(void) {}\n", "int load(int a) {}\n", "  load();\n", "  load(1);\n", [1]),
    "optional parameter": ("py", LOAD, "def load(a, b, c=1):\n    pass\n", CALL, "lib.load(1, 2, 3)\n", []),
    "optional in ts": ("ts", "function load(a) {}\n", "function load(a, b?) {}\n", "load(1)\n", "load(1, 2)\n", []),
    "javascript": ("js", "function load(a) {}\n", "function load(a, b) {}\n", "load(1)\n", "load(1, 2)\n", []),
    "spread": ("py", LOAD, "def load(a):\n    pass\n", "lib.load(1, *rest)\n", "lib.load(1)\n", []),
    "alias kept": ("py", LOAD, "from new import read as load\n", CALL, "lib.read(1, 2)\n", []),
    "comment": ("py", LOAD, "", "# see load\n", "# see read\n", []),
    "docstring": ("py", LOAD, "", '"""\nCalls load().\n"""\n', "pass\n", []),
    "own variable": ("py", LOAD, "", "def f():\n    load = 1\n    return load\n", "pass\n", []),
}


@pytest.mark.parametrize("name", USES)
def test_a_use_is_stale_only_when_the_text_shows_it(repo, name):
    suffix, old_definition, new_definition, old_use, new_use, lines = USES[name]
    lib, user = f"lib.{suffix}", f"user.{suffix}"
    start(repo, {lib: old_definition, user: old_use})
    repo.commit({lib: new_definition, user: new_use})
    found = [(case.without, list(case.lines)) for case in stale_uses(past_of(repo))]
    assert found == ([(user, lines)] if lines else [])


@pytest.mark.parametrize("after", ["", "def load(a):\n    pass\n"])
def test_a_namesake_in_an_untouched_file_spoils_the_label(repo, after):
    start(repo, {"lib.py": LOAD, "user.py": CALL, "other.py": LOAD})
    repo.commit({"lib.py": after, "user.py": "pass\n"})
    assert list(stale_uses(past_of(repo))) == []


@pytest.mark.parametrize(
    ("subject", "later", "is_mined"),
    [
        ("Fix a double charge", {}, True),
        ("修复重复扣款", {}, True),
        ("Add a prefix check", {}, False),
        ("Fix lint", {}, False),
        ("Fix a double charge", {"billing/charge.py": "def charge():\n    pass\n"}, False),
    ],
)
def test_only_a_bug_fix_that_still_stands_is_undone(repo, subject, later, is_mined):
    start(repo, BILLING | UNGUARDED)
    fix = repo.commit(GUARDED, subject)
    repo.commit(later)
    assert [case.commit.id for case in undone_fixes(past_of(repo))] == [fix] * is_mined


@pytest.mark.parametrize(
    ("path", "text", "is_mined"),
    [
        ("schema.sql", "due_date DATE\n", True),
        ("schema.sql", "other_thing DATE\n", False),
        ("CHANGELOG.md", "Add due_date\n", False),
        ("tests/test_model.py", "due_date = 2\n", False),
        ("other.py", "x\n# due_date\n", False),
    ],
)
def test_a_companion_shares_a_name_with_the_code(repo, path, text, is_mined):
    start(repo, {"model.py": "", path: "x\n"})
    repo.commit({"model.py": "due_date = 1\n", path: text})
    assert [case.affected for case in companions(past_of(repo))] == [(path,)] * is_mined


def test_a_new_file_has_no_companion(repo):
    start(repo, {"schema.sql": "x\n"})
    repo.commit({"model.py": "due_date = 1\n", "schema.sql": "due_date DATE\n"})
    assert list(companions(past_of(repo))) == []


@pytest.mark.parametrize(
    ("message", "is_blamed"),
    [
        ("Repair\n\nFixes: {id}", True),
        ("Repair a regression introduced in\ncommit {id}", True),
        ("Repair\n\nThis reverts commit {id}.", True),
        ("Repair what was broken by #12", True),
        ("Repair\n\nFixes #12", False),
        ("Repair what was broken by #1", False),
        ("Use the helper introduced in {id}", False),
    ],
)
def test_a_blamed_commit_is_a_regression_and_not_complete(repo, message, is_blamed):
    start(repo, {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    culprit = repo.commit({"a.py": "x = 2\n"}, "Raise x (#12)")
    repo.commit({"a.py": "x = 3\n", "b.py": "y = 3\n", "new.py": "z = 1\n"}, message.format(id=culprit[:9]))
    past = past_of(repo)
    assert [(case.commit.id, case.affected) for case in regressions(past)] == [(culprit, ("b.py",))] * is_blamed
    assert (culprit in [case.commit.id for case in complete(past, [])]) != is_blamed


@given(st.text("ab\n\"'`#/*\\(),<>", max_size=40), st.sampled_from(["a.py", "a.go"]))
def test_blanking_keeps_line_numbers(text, path):
    assert code_of(text.split("\n"), dialect_of(path)).count("\n") == text.count("\n")


@given(st.lists(st.sampled_from(["a", "f(b, c)", "[1, 2]", "Map<A, B> m", "(x, y) => x > y", "p->q", "a < b"])))
def test_arguments_are_split_at_the_outer_commas(arguments):
    assert bracketed(f"f({', '.join(arguments)}) + g(z)", 1) == arguments


@pytest.fixture
def project(repo):
    start(repo, BILLING | UNGUARDED)
    renamed = {path: text.replace("fetch_invoice", "load_invoice") for path, text in (BILLING | UNGUARDED).items()}
    repo.commit(renamed, "Rename")
    repo.commit({path: text.replace("fetch_", "load_") for path, text in GUARDED.items()}, "Fix a double charge")
    return repo


def test_mining_repeats_itself_and_leaves_the_checkout_alone(project, tmp_path):
    def files():
        return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}

    before, said = files(), run_mine(project).output
    (written,) = (tmp_path / "home").rglob("mined.yaml")
    first = written.read_bytes()
    run_mine(project)
    assert written.read_bytes() == first
    assert files() == before
    assert str(written) in said
    kinds = [scenario.name.split()[1] for scenario in read_scenarios([written])]
    assert kinds == ["stale-use", "complete", "complete", "undone-fix", "companion"]


def test_the_harness_plays_what_is_mined(project, tmp_path):
    run_mine(project, "--out", tmp_path / "mined.yaml")
    results = run_scenarios(read_scenarios([tmp_path / "mined.yaml"]), Options(home=tmp_path / "home"), project.path)
    assert [outcome.failures for outcome in results.outcomes] == [[]] * 5


def test_the_seed_picks_the_sample(repo, tmp_path):
    for number in range(MIN_COMMITS + 1):
        repo.commit({"a.py": f"x = {number}\n"})
    for seed in (0, 1):
        run_mine(repo, "--each", 5, "--seed", seed, "--out", tmp_path / f"{seed}.yaml")
    one, other = (read_scenarios([tmp_path / f"{seed}.yaml"]) for seed in (0, 1))
    assert len(one) == len(other) == 5
    assert one != other


@pytest.mark.parametrize("text", ["- ask: Who approves refunds?\n  expect: {refuses: true}\n", "my notes"])
def test_a_file_of_the_users_is_not_overwritten(project, tmp_path, text):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(BadInput, match="other than mined"):
        run_mine(project, "--out", tmp_path / "own.yaml")
    assert (tmp_path / "own.yaml").read_text() == text


def test_a_shallow_clone_is_told_how_to_deepen(project, tmp_path):
    shallow = Repo(tmp_path / "shallow", clone=["--depth=2", project.path.as_uri()])
    with pytest.raises(BadInput, match=r"has 1; .*git fetch --unshallow"):
        run_mine(shallow)


def test_a_tiny_or_barren_history_is_refused(repo):
    repo.commit({"a.py": "x = 1\n"})
    with pytest.raises(BadInput, match=r"at least 10 commits .* has 0\.$"):
        run_mine(repo)
    start(repo, {"README.md": "Hello\n"})
    with pytest.raises(BadInput, match="None of the latest 11 commits"):
        run_mine(repo)
