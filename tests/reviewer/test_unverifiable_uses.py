import pytest

from indexer.syntax.resolver import Resolver
from reviewer.chat.unverifiable_uses import find_unverifiable_use
from tests.chat_client import ChatClient

LIBRARY = "def fetch(a):\n    return a\n\n\ndef total(a):\n    return a + 1\n"
CHANGED_LIBRARY = "def load(a):\n    return a\n\n\ndef total(a, b):\n    return a + 1\n"
CALLERS = {"a.py": "from lib import fetch\n\nfetch(1)\n", "b.py": "from lib import total\n\ntotal(1)\n"}
# Each row: the new a.py, the new b.py, and whether the two may still fail.
REWRITES = [
    ('import lib\nname = "fetch"\ngetattr(lib, name)(1)\n', "from lib import total\ntotal(**options)\n", True),
    ('import lib\nvars(lib)["fetch"](1)\n', "from lib import total\nf = total\nf(1)\n", True),
    ("def run(module):\n    module.fetch(1)\n", "from lib import total as t\nlist(map(t, [1]))\n", True),
    ("fetch(1)\n", 'import lib\ngetattr(lib, "total")(1)\n', True),
    ('from lib import load\n# was fetch\nprint("fetch", load(1))\n', "import lib\nlib.total(1, 2, **options)\n", False),
    ("import requests\nrequests.fetch(1)\n", 'from lib import total\ntotal = {"total": total(1, 2)}\n', False),
]


@pytest.fixture
def chat(repo, open_assistant):
    repo.commit({"lib.py": LIBRARY} | CALLERS)
    repo.git("checkout", "-qb", "topic")
    repo.commit({"lib.py": CHANGED_LIBRARY})
    return ChatClient(open_assistant(repo), "main...topic")


def test_unverifiable_use_is_not_fixed_until_it_can_be_checked(chat, repo):
    dynamic_callers = {
        "a.py": 'import lib\n\ngetattr(lib, "fetch")(1)\n',
        "b.py": "from lib import total\n\nargs = [1]\ntotal(*args)\n",
    }
    repo.commit(dynamic_callers)
    answer = chat.send("are they fixed?")
    assert "Fixed" not in answer.text
    assert "a.py:3 still refers" in answer.text and "b.py:4 still refers" in answer.text
    repo.commit({"lib.py": LIBRARY.replace("total(a)", "total(a, b=0)")})
    assert [part.text[:9] for part in chat.send("are they fixed?").parts] == ["Fixed: F1", "Fixed: F2"]


def test_only_uses_that_may_still_fail_are_reported(chat, repo):
    reviews = chat.assistant.reviews
    previous = Resolver(chat.assistant.checkout.snapshot(chat.review.head))
    for fetch_caller, total_caller, may_fail in REWRITES:
        repo.commit({"a.py": fetch_caller, "b.py": total_caller})
        change = reviews.change(reviews.find("main...topic"))
        uses = [find_unverifiable_use(finding, change, previous) for finding in chat.review.findings[:2]]
        assert [use is not None for use in uses] == [may_fail] * 2, (fetch_caller, total_caller)
