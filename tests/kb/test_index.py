import pytest

from kb import index as index_module
from kb import pruning
from kb.embedded_text import without_markup
from kb.index import Index
from kb.types import Chunk, Source


def document(path, text):
    return Source("tree", path, text, "doc"), [Chunk(0, None, 1, 1, text, "text")]


def commit(name, date, files):
    return Source("history", name, "", "commit", date=date, files=files), [Chunk(0, None, 1, 1, name, "message")]


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path)


@pytest.mark.parametrize(
    ("spreads", "size", "query"),
    [
        ({"a": 19_000, "b": 19_000}, 20_000, ""),
        ({"a": 19_000, "b": 900}, 500_000, ""),
        ({"a": 90_000, "b": 900, "absent": 0}, 500_000, '"b"'),
        ({"a": 20_000, "b": 10_000, "c": 5}, 500_000, '"c" OR ("b" AND ("a"))'),
        ({"a": 50_000, "b": 50_000, "c": 50_000}, 500_000, '("a" AND (("b" AND ("c"))))'),
        ({"a": 400_000, "b": 300_000}, 500_000, '"b" AND "a"'),
    ],
)
def test_only_a_large_search_is_pruned(spreads, size, query):
    assert pruning.promising(spreads, size) == query


def test_pruning_keeps_scores_and_fills_the_limit(index, monkeypatch):
    texts = ["fig", "oak elm", "oak oak oak oak", *["oak ash"] * 5, *["elm ash"] * 5, *["ash"] * 30]
    index.update("tree", [], [document(f"{at}.md", text) for at, text in enumerate(texts)])

    def found(limit, path=""):
        return {p.chunk.text: score for p, score in index.matching("doc", ["fig", "oak", "elm"], path, limit)}

    full = found(100)
    monkeypatch.setattr(pruning, "SCORED_IN_FULL", 5)
    monkeypatch.setattr(pruning, "_RARE", 2)
    assert found(2) == {text: full[text] for text in ("fig", "oak elm")}
    assert found(100) == full
    assert list(found(1, "2.md")) == ["oak oak oak oak"]


def test_counts_follow_the_chunks(index):
    index.update("tree", [], [document("a.md", "oak")])
    assert (index.spread("oak"), index.size(), index.counts()) == (1, 1, {"doc": 1})
    index.update("tree", [], [document("b.md", "oak elm")])
    assert (index.spread("oak"), index.size(), index.counts()) == (2, 2, {"doc": 2})


def test_a_long_queue_is_counted_down(index, monkeypatch):
    monkeypatch.setattr(index_module, "_LONG_QUEUE", 2)
    index.update("tree", [], [document(f"{n}.md", f"text {n}") for n in range(6)])
    for done, key in enumerate(index.queued("c", False), 1):
        index.record_vectors("c", added=[key, key])
        assert (index.stored("c"), index.waiting("c", False)) == (done, 6 - done)


def test_a_finished_queue_takes_new_chunks_and_lost_vectors(index, tmp_path):
    index.update("tree", [], [document("a.md", "oak"), document("b.md", "elm")])
    keys, other_command = index.queued("c", False), Index(tmp_path)
    index.record_vectors("c", added=keys)
    assert index.waiting("c", False) == 0
    other_command.update("tree", [], [document("c.md", "ash")])
    assert index.waiting("c", False) == 1
    other_command.record_vectors("c", added=index.queued("c", False), removed=keys[:1])
    assert index.queued("c", False) == keys[:1]
    other_command.record_vectors("c", removed=None)
    assert index.waiting("c", False) == 3


def test_an_old_commit_is_queued_once_it_is_among_the_newest(index, monkeypatch):
    monkeypatch.setattr(index_module, "_EMBEDDED_COMMITS", 1)
    index.update("history", [], [commit("old", "2020-01-01", "a.md\nb.md"), commit("new", "2021-01-01", "a.md")])
    assert [index.last_changed(path) for path in ("a.md", "b.md", "md")] == ["2021-01-01", "2020-01-01", ""]
    index.record_vectors("c", added=index.queued("c", False))
    assert index.waiting("c", False) == 0
    index.update("history", ["new"], [])
    assert index.waiting("c", False) == 1


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (
            "## Retries\n\nUse **one** ``retry_key``, as :func:`charge` does::",
            "Retries Use one retry key , as func charge does::",
        ),
        ("| Plan | Limit |\n|------|-------|\n| Free | 5 |", "Plan Limit Free 5"),
        ("Note: a well-known job runs at 10:30 (UTC), on -5% of hosts [1]...",) * 2,
        ("退款期限：30 天。",) * 2,
    ],
)
def test_the_models_read_prose_without_its_markup(written, read):
    assert without_markup(written) == read
