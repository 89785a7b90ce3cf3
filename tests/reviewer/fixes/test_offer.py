import json
import subprocess

import pytest

from kb.errors import Unavailable
from kb.phrase import Phrase, verbatim
from reviewer.findings import Patch
from reviewer.fixes.offer import offer_fix


@pytest.fixture
def offer(repo, open_assistant):
    """Review a change and ask for a fix for its first finding, leaving the checkout at the change's head."""

    def offered(before, after, ask_model=None, **altered):
        repo.commit(before)
        repo.git("checkout", "-qb", "change")
        repo.commit(after)
        reviews = open_assistant(repo).reviews
        commits = reviews.find("main...change")
        review, objects = reviews.review(commits), repo.git("count-objects")
        result = offer_fix(reviews.change(commits), review, review.findings[0].model_copy(update=altered), ask_model)
        assert (repo.git("status", "--porcelain"), repo.git("count-objects")) == ("", objects)
        return result

    return offered


def applied(repo, patch, path):
    assert isinstance(patch, Patch), patch
    diff = json.loads(patch.model_dump_json())["diff"]
    subprocess.run(["git", "apply", "-"], cwd=repo.path, input=diff.encode(), check=True)
    return (repo.path / path).read_bytes()


def case(home, source, user, template, old="old_name", new="new_name", **others):
    """`@` is what the fix must respell. `home` is a file that renames it, or the two ends of a move."""
    if isinstance(home, str):
        before, after = {home: source.replace("@", old)}, {home: source.replace("@", new)}
    else:
        before, after = {home[0]: source}, {home[0]: None, home[1]: source}
    return before | {user: template.replace("@", old)} | others, after, user, template.replace("@", new)


PY = "def @(a, b=1):\n    return a + b\n"
LOAD = "def load(a):\n    return a + 1\n"
TS = "export function @(a: number) {\n  return a + 1;\n}\n"
JAVA = "package p;\npublic class @ {\n  public int first() { return 1; }\n  public int second() { return 2; }\n}\n"
GO = {"go.mod": "module example.com/m\n"}
PACKAGES = {"pkg/__init__.py": "", "pkg/sub/__init__.py": "# sub\n"}
MECHANICAL = {
    "function, not its namesakes": case(
        "lib.py", PY, "use.py", "from lib import @\n\n# old_name\nx = @(@(1), 'old_name')\ny = dict(old_name=1)\n"
    ),
    "alias": case("lib.py", PY, "use.py", "from lib import @ as f\n\nf(1)\n"),
    "__all__": case("lib.py", PY, "use.py", "from lib import @\n\n__all__ = ['@']\n"),
    "constant": case("lib.py", "@ = 30\n", "use.py", "import lib\n\nprint('é', lib.@)\n", "OLD_MAX", "NEW_MAX"),
    "class": case(
        "lib.py", "class @:\n    def go(self):\n        return 1\n", "use.py", "from lib import @\n@().go()\n"
    ),
    "method and override": case(
        "lib.py",
        "class A:\n    def @(self):\n        return 1\n",
        "use.py",
        "from lib import A\n\nclass B(A):\n    def @(self):\n        return 2\n\nA().@()\nB().@()\n",
    ),
    "keyword": case(
        "lib.py", "def f(a, @=1):\n    return a + @\n", "use.py", "from lib import f\n\nf(dict(old_name=1), @=2)\n"
    ),
    "constructor keyword": case(
        "lib.py", "class A:\n    def __init__(self, @):\n        self.x = @\n", "use.py", "import lib\nlib.A(@=2)\n"
    ),
    "module": case(
        ("pkg/old_name.py", "pkg/new_name.py"), LOAD, "use.py", "from pkg import @\n@.load(1)\n", **PACKAGES
    ),
    "dotted module": case(
        ("pkg/old_name.py", "pkg/new_name.py"), LOAD, "use.py", "import pkg.@\npkg.@.load(1)\n", **PACKAGES
    ),
    "module in another package": case(
        ("pkg/a.py", "pkg/sub/b.py"), LOAD, "pkg/use.py", "from @ import load\nload(1)\n", ".a", ".sub.b", **PACKAGES
    ),
    "moved function": (
        {"a.py": LOAD + "X = 1\n", "b.py": "Y = 2\n", "use.py": "from a import load\nload(1)\n"},
        {"a.py": "X = 1\n", "b.py": LOAD + "Y = 2\n"},
        "use.py",
        "from b import load\nload(1)\n",
    ),
    "java class": (
        {"p/A.java": JAVA.replace("@", "A"), "q/U.java": "package q;\nimport p.A;\nclass U { A a = new A(); }\n"},
        {"p/A.java": None, "p/B.java": JAVA.replace("@", "B")},
        "q/U.java",
        "package q;\nimport p.B;\nclass U { B a = new B(); }\n",
    ),
    "java package": (
        {"p/A.java": JAVA.replace("@", "A"), "q/U.java": "package q;\nimport p.A;\nclass U { A a = new A(); }\n"},
        {
            "p/A.java": None,
            "p/r/A.java": JAVA.replace("@", "A").replace("package p", "package p.r"),
            "p/K.java": "package p;\nclass K {}\n",
        },
        "q/U.java",
        "package q;\nimport p.r.A;\nclass U { A a = new A(); }\n",
    ),
    "c header": case(
        ("a.h", "b.h"),
        "static int load(int a) { return a; }\n",
        "m.c",
        '#include "@.h"\nint main() { return load(1); }\n',
        "a",
        "b",
    ),
    "typescript": case("lib.ts", TS, "use.ts", "import { @ } from './lib';\n@(1);\n"),
    "javascript": case("lib.js", TS.replace(": number", ""), "use.js", "import { @ } from './lib.js';\n@(1);\n"),
    "typescript module": case(
        ("a.ts", "sub/b.ts"), TS.replace("@", "f"), "use.ts", "import { f } from '@.js';\nf(1);\n", "./a", "./sub/b"
    ),
    "go": case(
        "lib/lib.go",
        "package lib\n\nfunc @(a int) int { return a }\n",
        "main.go",
        'package main\n\nimport "example.com/m/lib"\n\nfunc main() { lib.@(1) }\n',
        "OldName",
        "NewName",
        **GO,
    ),
    "go package": case(
        ("a/lib/lib.go", "b/lib/lib.go"),
        "package lib\n\nfunc Load(a int) int { return a }\n",
        "main.go",
        'package main\n\nimport "example.com/m/@/lib"\n\nfunc main() { lib.Load(1) }\n',
        "a",
        "b",
        **GO,
    ),
    "java": case(
        "p/A.java",
        "package p;\npublic class A {\n  public int @() { return 1; }\n}\n",
        "p/B.java",
        "package p;\nclass B {\n  int f(A a) { return a.@(); }\n}\n",
    ),
    "rust": case(
        "src/util.rs",
        "pub fn @(a: u8) -> u8 { a }\n",
        "src/main.rs",
        "mod util;\nuse util::@;\nfn main() { @(1); }\n",
        **{"Cargo.toml": '[package]\nname = "m"\n'},
    ),
    "rust module": case(
        ("src/old_name.rs", "src/new_name.rs"),
        "pub fn load(a: u8) -> u8 { a }\n",
        "src/main.rs",
        "mod @;\nfn main() { @::load(1); }\n",
        **{"Cargo.toml": '[package]\nname = "m"\n'},
    ),
    "c": case("a.h", "static int @(int a) { return a; }\n", "b.c", '#include "a.h"\nint main() { return @(1); }\n'),
    "c++": case(
        "a.hpp",
        "class A {\n public:\n  int @() { return 1; }\n};\n",
        "b.cpp",
        '#include "a.hpp"\nint f(A a) { return a.@(); }\n',
    ),
}


@pytest.mark.parametrize("name", MECHANICAL)
def test_a_rename_is_carried_by_code(name, repo, offer):
    before, after, user, wanted = MECHANICAL[name]
    patch = offer(before, after)
    assert applied(repo, patch, user).decode() == wanted
    assert (patch.by, patch.needs_person) == ("code", None)


def test_a_shorthand_property_keeps_its_key(repo, offer):
    before, after, *_ = case("lib.ts", TS, "use.ts", "import { @ } from './lib';\nexport const all = { @ };\n")
    assert b"{ old_name: new_name }" in applied(repo, offer(before, after), "use.ts")


KEYWORD = {"lib.py": "def f(wait=None):\n    return sleep(wait)\n", "use.py": "from lib import f\n\nf(wait=2)\n"}
NEW_UNIT = {"lib.py": "def f(wait_ms=None):\n    return sleep(wait_ms / 1000)\n"}
SECRET = "password='hunter2hunter2'"
REFUSED = {
    "a new unit": (KEYWORD, NEW_UNIT, "not mechanical"),
    "a new default": (KEYWORD, {"lib.py": "def f(until=5):\n    return sleep(until)\n"}, "not mechanical"),
    "a rename with a new parameter": (
        {"lib.py": LOAD, "use.py": "import lib\nlib.load(1)\n"},
        {"lib.py": LOAD.replace("load(a", "read(a, b")},
        "the call to `read` lacks `b`",
    ),
    "a removal": (KEYWORD, {"lib.py": "X = 1\n"}, "not mechanical"),
    "a taken name": (
        *case("lib.py", PY, "use.py", "from lib import @\n\ndef g(new_name):\n    return @(new_name)\n")[:2],
        "already means something else at use.py:4",
    ),
    "a secret on the line": (
        *case("lib.py", PY, "use.py", f"import lib\nlib.@(dict({SECRET}))\n")[:2],
        "would show a secret at use.py:2",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_near_misses_get_a_reason(name, offer):
    before, after, reason = REFUSED[name]
    assert reason in offer(before, after).en


USE = "import lib\n\nlib.@(1)\n"
CHINESE = "import lib\n# 这里调用发票服务，下载每个月的发票，然后交给财务部门核对。\nlib.@(1)  # 下载发票并且核对金额\n"


@pytest.mark.parametrize(
    ("path", "template", "encoding", "is_text"),
    [
        ("use.py", USE.replace("\n", "\r\n"), "utf-8", True),
        ("a b/中文.py", USE.rstrip(), "utf-8", True),
        ('quo"te.py', "import lib; lib.@(1)\r\nx = 1\n", "utf-8-sig", True),
        ("use.py", f"{SECRET}\n{USE}", "utf-8", True),
        ("use.py", f"{USE}{SECRET}\n", "utf-8", False),
        ("use.py", USE.replace("\n", "\r\n"), "utf-16", False),
        ("use.py", CHINESE, "gbk", False),
    ],
)
def test_the_patch_fits_the_real_bytes(path, template, encoding, is_text, repo, offer):
    before, after, _, wanted = case("lib.py", PY, path, template)
    other = {"z.py": USE.replace("@", "old_name")}
    patch = offer(before | {path: before[path].encode(encoding)} | other, after)
    assert applied(repo, patch, path) == wanted.encode(encoding)
    assert "hunter2" not in patch.diff and "[masked]" not in patch.diff
    assert ("GIT binary patch" not in patch.diff) == is_text
    assert patch.needs_person.en == "it crosses 2 modules"


@pytest.mark.parametrize(("calls", "flag"), [(5, None), (6, Phrase("it changes 6 lines", "它修改了 6 行"))])
def test_a_long_patch_needs_a_person(calls, flag, offer):
    patch = offer(*case("lib.py", PY, "use.py", "import lib\n" + "lib.@(1)\n" * calls)[:2])
    assert (patch.lines, patch.needs_person) == (calls, flag)


def saying(*replies):
    def ask(messages):
        ask.heard.append(messages)
        return replies[min(len(ask.heard), len(replies)) - 1]

    ask.heard = []
    return ask


def edit(old, new, path="use.py"):
    return json.dumps({"edits": [{"path": path, "old": old, "new": new}]})


def test_a_model_is_told_why_and_tries_once_more(repo, offer):
    model = saying(edit("wait=2", "pause=2"), f"```json\n{edit('wait=2', 'wait_ms=2000')}\n```")
    patch = offer(KEYWORD, NEW_UNIT, model)
    assert (patch.by, applied(repo, patch, "use.py")) == ("model", b"from lib import f\n\nf(wait_ms=2000)\n")
    assert "passes `pause=`" in model.heard[1][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (edit("wait=2)", "wait_ms=2"), "does not parse"),
        (edit("wait=2", "wait=3"), "still finds"),
        (edit("f(wait=2)", "invented(2)"), "`invented` leads nowhere"),
        (edit("X", "Y", "other.py"), "does not cite"),
        (edit("f", "g"), "exactly once"),
        (edit("wait=2", "wait_ms=2" + "\n" * 50), "longer than 40 lines"),
        (edit("wait=2)", f"wait_ms=2); {SECRET}"), "secret"),
        (edit("wait=2)", "wait_ms=2)  # \u202e"), "invisible"),
        (edit("wait_ms=None", "wait_ms, wait=1", "lib.py"), "lacks `wait_ms`"),
        (edit("def f(", "def g(", "lib.py"), "break something else"),
        ("Sure!", "required form"),
        ('{"edits": []}', "no edit"),
    ],
)
def test_a_bad_edit_from_a_model_is_never_shown(reply, reason, offer):
    assert reason in offer(KEYWORD | {"other.py": "X = 1\n"}, NEW_UNIT, saying(reply)).en


def test_a_model_that_is_down_is_the_reason(offer):
    def down(_):
        raise Unavailable(verbatim("the model timed out"))

    assert offer(KEYWORD, NEW_UNIT, down).en == "No patch for F1: the model timed out."


def test_a_finding_from_elsewhere_cannot_be_cleared(offer):
    model = saying(edit("wait=2", "wait_ms=2000"))
    assert "cannot reproduce" in offer(KEYWORD, NEW_UNIT, model, fingerprint="from a scanner").en
    assert not model.heard
