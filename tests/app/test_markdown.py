import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from app.posting import preview
from app.reports.inert import block, code, prose
from app.reports.markdown import answer_markdown, markdown_report
from indexer.documents.batch import Upload
from reviewer.chat.answer import Draft
from reviewer.chat.from_review import answer_with_review

LIVE = [
    *("@all", "@用户", "#12", "!7", "~bug", "%v1", "&3", "$4", "a/b#1", "GH-1", "PAY-12", "3fa91c2", ":tada:"),
    *("![x](//e.example/i)", "<img src=x>", "www.e.example", "https://e.example", "a@e.example", "\n/merge\n", "&#64;"),
]
TEXTS = st.lists(st.sampled_from([*LIVE, *"`` ` ``` \\ ( ) [ ] * ! . ' word 中".split(), " ", "\n", "\r"])).map("".join)
ACTIVE = re.compile(r"[@#~%&$<]|!\w|\w-\d|[0-9a-f]{7}|:\w+:|www\.\w|//|/merge")


def assert_inert(markdown, own=()):
    """Outside code there is only plain text, besides the kinds of markup in `own`."""
    assert not re.search(r"(?m)^/", markdown)
    for token in MarkdownIt().parse(markdown):
        assert token.type != "html_block"
        for child in token.children or []:
            assert child.type in ("text", "code_inline", *own)
            assert child.type != "text" or not ACTIVE.search(child.content), markdown


@given(TEXTS)
def test_any_text_is_inert(text):
    assert_inert(f"{prose(text)}\n\n- {code(text)}\n\n{block(text, '  ')}\n\nend")


def test_ordinary_prose_stays_readable():
    said = "a/b.py:4 still calls `load()` (see #12), which doesn't exist. 2 files, +18 -9"
    assert prose(said) == "`a/b.py:4` still calls `load()` (see `#12`), which doesn't exist. 2 files, +18 -9"


def test_a_review_and_an_answer(review_of):
    caller = "from lib import old\nold()  # ` @all #12 <img src=x> ```\n"
    review = review_of({"lib.py": "def old(): pass\n", "@team/[x](y).py": caller}, {"lib.py": "def new(): pass\n"})
    draft = Draft("en")
    answer_with_review(review, draft)
    draft.write("See @all\n/close", review.findings[0].citations[:1])
    report, answer = markdown_report(review), answer_markdown(draft.finish("a", "c", None))
    for markdown in (report, markdown_report(review, "zh"), answer):
        assert_inert(markdown, own=("strong_open", "strong_close"))
        assert "`@team/[x](y).py:2`" in markdown and "<img src=x>" in markdown
    assert "**F1 · breaks**" in report and "nothing was run" in report
    assert answer.startswith(r"See `@all` `/close` \[1]")


def test_a_posting_names_a_team_document_and_does_not_quote_it(repo, open_assistant):
    repo.commit({"pay.py": "MAX_RETRIES = 3\n"})
    repo.write({"pay.py": "MAX_RETRIES = 9\n"})
    assistant = open_assistant(repo)
    assistant.add_documents([Upload("policy.md", b"# Retries\n\nBy the secret contract, MAX_RETRIES must be 3.\n")])
    review = assistant.review()
    assert "secret contract" in markdown_report(review)
    posting = preview(review)
    assert "policy.md" in posting.summary
    assert "secret contract" not in repr(posting)
