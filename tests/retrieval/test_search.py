import pytest

from indexer.documents.batch import Upload
from indexer.embedding import fill_vectors
from kb.errors import BadInput
from kb.index import Scope
from kb.types import silent
from retrieval.calibration import Question, Sample, calibrate, read_questions
from tests.support import eventually

USERS = {
    "store/people.ts": "export function getUserById(id: string) {\n  return table.find(id)\n}\n",
    **{
        f"pages/{page}.ts": "import { getUserById } from '../store/people'\n"
        + f"export const {page} = getUserById('a')\n" * 30
        for page in ("home", "profile")
    },
    "docs/guide.md": "# Guide\n\nLook a user up by id before you greet them.\n",
}


@pytest.mark.parametrize("query", ["getUserById", "get_user_by_id", "get user by id"])
def test_a_definition_comes_first_and_hits_are_spread(repo, open_assistant, query):
    repo.commit(USERS)
    paths = [hit.path for hit in open_assistant(repo).search(query, 3, kinds=["code"]).hits]
    assert (paths[0], len(set(paths))) == ("store/people.ts", 3)


def test_filters(repo, open_assistant):
    repo.commit(USERS, "Look users up")
    search = open_assistant(repo).search
    assert {hit.kind for hit in search("user", kinds=["doc", "commit"]).hits} == {"doc", "commit"}
    assert {hit.path for hit in search("user", kinds=["code"], path="pages/").hits} == {
        "pages/home.ts",
        "pages/profile.ts",
    }
    assert {hit.path for hit in search("user", kinds=["code", "doc"], path="*.md").hits} == {"docs/guide.md"}
    assert search("user", path="page").hits == []


@pytest.mark.parametrize(
    "question",
    [
        "Why was the invoice timeout raised?",
        "When did we raise the invoice timeout?",
        "Who raised the invoice timeout?",
    ],
)
def test_history_answers_with_the_commit(billing, open_assistant, question):
    commit = billing.commit(
        {"a.txt": "a"}, "Raise the invoice timeout\n\nThe provider is slow at the end of the month."
    )
    first = open_assistant(billing).ask(question).citations[0]
    assert (first.commit, first.author, first.date) == (commit, "Tester", "2024-01-01")
    assert "slow at the end of the month" in first.quote


def test_history_is_quoted_only_when_asked_for_and_numbers_count(billing, open_assistant):
    for subject in ("Store amounts as euro cents", "Drop support for Python 2", "Drop support for Python 3.2"):
        billing.commit({}, subject)
    ask = open_assistant(billing).ask
    assert {citation.kind for citation in ask("In which currency are amounts stored?").citations} == {"doc"}
    assert ask("When was support for Python 2 dropped?").citations[0].quote == "Drop support for Python 2"
    assert "def monthly_export" in ask("What does monthly_export do?").text


def test_an_answer_is_the_sentence_and_draws_on_each_source(billing, open_assistant):
    assistant, filler = open_assistant(billing), "Receipts go out by mail on the next working day. " * 5
    rule = "A charge needs an idempotency key so that a retry never bills twice."
    assistant.add_documents([Upload("pay.md", f"# Payments\n\n{filler}{rule} {filler}".encode())])
    quotes = {c.path: c.quote for c in reversed(assistant.ask("Why does a charge need an idempotency key?").citations)}
    assert rule in quotes["pay.md"]
    assert len(quotes["pay.md"]) < 150
    assert "request.idempotency_key" in quotes["billing/charge.py"]


@pytest.mark.parametrize(
    ("old", "new", "first", "remark"),
    [
        ("Date: 2021-03-01", "Date: 2024-06-01", "b.md", "b.md (2024-06-01) is newer than a.md (2021-03-01)"),
        ("Date: 2021-03-01", "Date: 2024-06-01\n\nStatus: Rejected", "a.md", "a.md (2021-03-01) is in force"),
    ],
)
def test_where_sources_disagree(billing, open_assistant, old, new, first, remark):
    assistant = open_assistant(billing)
    text = "# Backups\n\n{}\n\n## Retention\n\nBackups are kept for {} days.\n"
    assistant.add_documents(
        [Upload("a.md", text.format(old, 30).encode()), Upload("b.md", text.format(new, 90).encode())]
    )
    answer = assistant.ask("How long are backups kept?")
    assert answer.citations[0].path == first
    assert remark in answer.text


def test_chinese_in_each_direction(billing, open_assistant):
    billing.commit(
        {"ship.py": "def fee(order):\n    # 满九十九元的订单免运费\n    return 0\n"}, "修复：周末不再发送催款短信"
    )
    assistant = open_assistant(billing)
    assistant.add_documents([Upload("退款.md", "# 退款\n\n超过五百元的退款需要两名财务经理审批。".encode("gbk"))])
    for question, quoted in [
        ("大额退款需要谁审批？", "两名财务经理"),
        ("什么订单免运费？", "满九十九元"),
        ("周末催款短信是什么时候修复的？", "不再发送"),
        ("金额是用什么货币存储的？", "euro cents"),
        ("Who has to approve a refund above five hundred yuan?", "两名财务经理"),
    ]:
        answer = assistant.ask(question)
        assert (quoted in answer.text, answer.degraded) == (True, []), answer.text
    refusal = assistant.ask("埃菲尔铁塔有多高？")
    assert refusal.refused
    assert "没有找到" in refusal.text


def test_english_alone_loads_no_multilingual_model(billing, open_assistant):
    billing.commit(
        {"README.zh.md": "所有金额都以欧分存储。", "docs/a.md": "".join(f"# T{n}\n\nText.\n" for n in range(9))}
    )
    assistant = open_assistant(billing, multilingual_embedder="/nonesuch/a", multilingual_reranker="/nonesuch/b")
    assert assistant.library.complete() == []
    assert assistant.ask("In which currency are amounts stored?").degraded == []


def test_the_index_follows_saves_commits_and_switches(billing, serve):
    server = serve(billing)

    def quotes(query):
        return " ".join(hit["quote"] for hit in server.http.post("/api/search", json={"query": query}).json()["hits"])

    billing.write({"tax.py": "def value_added_tax(): pass\n"})
    assert "def value_added_tax" in quotes("value_added_tax")
    billing.commit({}, "Charge tax on exports")
    assert "Charge tax on exports" in quotes("tax on exports")
    billing.git("checkout", "-q", "rename")
    assert "def load_invoice" in quotes("load_invoice")
    assert "tax" not in quotes("value_added_tax")
    eventually(lambda: not server.ask("load_invoice")["degraded"])


def test_another_embedder_gets_vectors_of_its_own(billing, open_assistant):
    first = open_assistant(billing)
    first.library.complete()
    second = open_assistant(billing, embedder=first.options.multilingual_embedder)
    old, new = (assistant.library.retriever("en").collections[0] for assistant in (first, second))
    assert old.name != new.name
    assert new.store.count(new.name) == old.store.count(old.name) > 0
    vector = new.embedder().embed(["invoice"])[0]
    assert new.store.nearest(new.name, vector, 1, [])[0] != old.store.nearest(old.name, vector, 1, [])[0]


def test_the_threshold_is_where_f1_is_best():
    scores = {True: [3, 5, 6, 7, 8, 9], False: [0, 1, 2, 3.5, 4]}
    (result,) = calibrate([Sample("j", score, side) for side, own in scores.items() for score in own]).values()
    assert (result.threshold, round(result.f1, 2)) == (4.5, 0.91)


def test_a_team_calibrates_a_reranker_of_its_own(billing, open_assistant):
    things = ["backups", "invoices", "passwords", "receipts", "sessions", "tickets"]
    billing.commit({f"{thing}.md": f"All {thing} are kept for {n + 2} weeks." for n, thing in enumerate(things)})
    assistant = open_assistant(billing, reranker=open_assistant(billing).options.multilingual_reranker)
    assistant.library.thresholds._shipped.clear()
    assert "has no threshold" in assistant.ask("How long are backups kept?").text

    questions = [Question(question=f"How long are {thing} kept?", sources=[f"{thing}.md"]) for thing in things]
    with pytest.raises(BadInput, match="at least 5"):
        assistant.calibrate(questions)
    results = assistant.calibrate(questions + [Question(question=f"Who may delete {thing}?") for thing in things])
    assert len([judge for judge in results if ", prose" in judge]) == 4  # with and without vectors, and the reranker
    answer = assistant.ask("How long are backups kept?")
    assert answer.citations[0].path == "backups.md"
    assert assistant.ask("Who may delete backups?").refused


def test_a_bad_file_of_questions_is_explained(tmp_path):
    (tmp_path / "q.yaml").write_text("- question: a\n- questoin: b\n")
    with pytest.raises(BadInput, match="entry 2"):
        read_questions(tmp_path / "q.yaml")


def test_a_passage_is_judged_alike_before_while_and_after_the_vectors_are_made(billing, open_assistant):
    billing.commit({f"docs/{n}.md": f"# Page {n}\n\nThe garden has {n} roses.\n" for n in range(200)})
    library = open_assistant(billing).library

    def best():
        hit = library.search("where are the monthly rows exported?", Scope(["code", "doc"])).hits[0]
        return hit.passage.source.path, round(hit.cosine, 3)

    before = best()
    assert not list(library.checkout.index_folder.glob("vectors/*"))  # Chroma was not started for it
    one_batch = iter([False, True])
    fill_vectors(library.checkout.index, library.retriever("en").collections[0], silent, lambda: next(one_batch))
    assert min(library.status().vectors, library.status().vectors_waiting) > 0
    meanwhile = best()
    library.complete()
    assert before == meanwhile == best()
