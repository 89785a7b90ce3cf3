from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from indexer.chunks.code import chunk_code
from indexer.chunks.documents import chunk_document, document_source
from indexer.chunks.window import WINDOW, size
from kb.models.library import ModelLibrary
from reviewer.options import Options


def method(name):
    return f"    def {name}(self):\n" + "".join(f"        self.total += self.rate * {n}\n" for n in range(10))


def test_code_is_a_hierarchy_of_file_class_and_function():
    imports = "".join(f"from package.module import name_{n}\n" for n in range(10))
    source = f'{imports}\nclass Meter:\n    """{"Counts usage. " * 20}"""\n\n{method("read")}\n{method("reset")}'
    assert [(c.block, c.section, c.parent, c.start_line, c.end_line) for c in chunk_code("meter.py", source)] == [
        ("file", "", None, 1, 10),
        ("class", "Meter", 0, 12, 13),
        ("function", "Meter.read", 1, 15, 25),
        ("function", "Meter.reset", 1, 27, 37),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.md",
            "---\ndate: 2024-05-06\n---\n# Pay\n\nIntro.\n\n## Retries\n\n- one\n- two\n\n## Limits\n\n| a |\n|---|\n"
            "| 1 |\n",
        ),
        (
            "a.RST",
            "===\nPay\n===\n\n:Date: 2024-05-06\n\nRetries\n-------\n\n- one\n\n- two\n\nLimits\n------\n\n+---+\n"
            "| a |\n+---+\n",
        ),
        ("a.adoc", "= Pay\n:date: 2024-05-06\n\n== Retries\n\n* one\n* two\n\n== Limits\n\n|===\n| a\n\n| 1\n|===\n"),
    ],
)
def test_documents_have_heading_paths_blocks_and_dates(name, text):
    assert [(chunk.section, chunk.block, chunk.parent) for chunk in chunk_document(name, text)] == [
        ("Pay", "paragraph", None),
        ("Pay > Retries", "list", 0),
        ("Pay > Limits", "table", 0),
    ]
    assert document_source("tree", name, "", text).date == "2024-05-06"


def test_a_comment_in_a_code_block_is_no_heading():
    (chunk,) = chunk_document("a.md", "# Setup\n\n```sh\n# install\n\nmake\n```\n")
    assert (chunk.section, chunk.block) == ("Setup", "code")


PIECES = ["def f(a):", "class C:", "    ", "x = 1", "\n", "\n", "\n\n", "# T", "===", "```", "- a", "| a |", "(", "\r"]
TEXTS = st.lists(st.sampled_from([*PIECES, "long words. " * 120, "长句子。" * 90, "y" * 1500]), max_size=30).map(
    "".join
)


@given(st.sampled_from(["a.py", "a.sql", "a.md", "a.rst", "a.adoc"]), TEXTS)
def test_chunks_are_true_quotes_that_fit(name, text):
    is_code = name in ("a.py", "a.sql")
    chunks, lines = (chunk_code if is_code else chunk_document)(name, text), text.split("\n")
    for position, chunk in enumerate(chunks):
        assert chunk.text in "\n".join(lines[chunk.start_line - 1 : chunk.end_line])
        assert size(chunk.text) <= WINDOW
        assert chunk.position == position
        assert chunk.parent is None or chunk.parent < position
    if is_code:
        assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())


def test_the_estimate_holds_for_the_real_tokenizer(model_cache):
    folder = ModelLibrary(model_cache).fetch("embedder", Options().embedder, patient=True)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    sources = (Path(__file__).parents[2] / "indexer").rglob("*.py")
    lengths = [len(tokenizer.encode(c.text)) for path in sources for c in chunk_code(path.name, path.read_text())]
    assert 150 < max(lengths) <= 256
