import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.chunks.documents import chunk_document
from indexer.documents.batch import Upload, from_paths, unpacked
from indexer.documents.convert import MAX_DOCUMENT_BYTES, document_text
from indexer.documents.sheets import csv_markdown
from kb.errors import BadInput
from tests.indexer import samples
from tests.indexer.samples import ROWS, RULE
from tests.support import REFUNDS

FORMATS = {
    "a.md": (REFUNDS.encode, "a.md, Refunds > Approval"),
    "a.rst": (f"Refunds\n=======\n\nApproval\n--------\n\n{RULE}\n".encode, "a.rst, Refunds > Approval"),
    "a.adoc": (f"= Refunds\n\n== Approval\n\n{RULE}\n".encode, "a.adoc, Refunds > Approval"),
    "a.txt": (RULE.encode, "a.txt"),
    "a.html": (samples.CONFLUENCE.encode, "a.html, Refunds > Approval"),
    "a.PDF": (samples.pdf, "a.PDF p.3, Refunds > Approval"),
    "a.docx": (samples.docx, "a.docx, Refunds > Approval"),
    "a.pptx": (samples.pptx, "a.pptx slide 2, Approval"),
    "a.xlsx": (samples.xlsx, "a.xlsx sheet Rules, Approval"),
    "a.csv": (f"Approval\n\nCase,Rule\nLarge,{RULE}\n".encode, "a.csv, Approval"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_cited_by_heading_and_page(repo, open_assistant, name):
    make, place = FORMATS[name]
    repo.commit({})
    assistant = open_assistant(repo)
    assistant.add_documents([Upload(name, make())])
    (passage,) = [passage for passage in assistant.checkout.index.passages("team") if RULE in passage.chunk.text]
    assert passage.cite().place == place
    assert not {"Home", "track()", "wiki", "Internal,"} & set(assistant.checkout.records.documents.text(name).split())


CHINESE = "# 退款\n\n## 审批\n\n超过五百元的退款需要两名财务经理审批。\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", CHINESE.encode("gbk")),
        ("a.md", CHINESE.encode("utf-16")),
        ("a.md", CHINESE.encode("utf-8-sig")),
        ("a.md", CHINESE.replace("\n", "\r\n").encode()),
        ("a.md", CHINESE.replace("\n", "\r").encode()),
        ("a.md", f"---\ntitle: x\n---\n{CHINESE}".encode()),
        ("A.MD", CHINESE.encode()),
    ],
)
def test_files_as_people_save_them(name, content):
    (chunk,) = chunk_document(name, document_text(name, content))
    assert (chunk.section, chunk.text) == ("退款 > 审批", "超过五百元的退款需要两名财务经理审批。")


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
@pytest.mark.parametrize("above", ["", "Limits, by region\n\n", "\n\n"])
def test_a_table_as_people_save_it(separator, above):
    above = above.replace(",", "") if "," in separator else above
    table = csv_markdown(above + "\n\n".join(separator.join(row) for row in ROWS))
    assert table.endswith(
        "| Region | max_refund | Approver |\n| --- | --- | --- |\n| Europe | 500 | Finance |\n| Asia | 800 | Treasury |"
    )


@given(st.sampled_from(["a.csv", "a.html", "a.md", "a.pdf", "a.docx", "a.zip"]), st.text(',;"|\n<p>a账', max_size=60))
def test_any_content_is_read_or_refused(name, text):
    for upload in unpacked(Upload(name, text.encode())):
        try:
            assert name in upload.reason if name == "a.zip" else document_text(name, upload.content).strip()
        except BadInput as refusal:
            assert str(refusal).startswith(name)


def test_a_long_table_keeps_its_header_with_each_piece(repo, open_assistant):
    repo.commit({})
    assistant = open_assistant(repo)
    rows = "".join(f"Region {n},{n * 7},Team {n}\n" for n in range(200))
    assistant.add_documents([Upload("a.csv", f"Region,max_refund,Approver\n{rows}".encode())])
    last = assistant.checkout.index.passages("team")[-1].cite()
    assert (last.section, last.quote.split("\n")[-1]) == (
        "Region | max_refund | Approver",
        "| Region 199 | 1393 | Team 199 |",
    )


def test_a_long_paragraph_is_cut_where_its_topic_shifts():
    refunds = " ".join(f"A refund of kind {n} needs approval from the finance team." for n in range(7))
    backups = " ".join(f"Backup {n} copies each database volume to cold storage." for n in range(11))
    assert [chunk.text for chunk in chunk_document("a.md", f"{refunds} {backups}")] == [refunds, backups]


def test_what_cannot_be_read_is_named_and_the_rest_goes_in(repo, open_assistant, tmp_path):
    causes = {
        "scan.pdf": (samples.pdf(scanned=True), "no text layer"),
        "locked.pdf": (samples.pdf(encrypt="word"), "is encrypted"),
        "cut.pdf": (samples.pdf()[:300], "is damaged"),
        "cut.docx": (samples.docx()[:3000], "is damaged"),
        "locked.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(600), "is encrypted"),
        "huge.md": (b"a" * (MAX_DOCUMENT_BYTES + 1), "larger than the limit of 50 MB"),
        "empty.md": (b"\n", "holds no text"),
        "old.doc": (b"text", "does not read"),
        "cut.zip": (b"PK", "is damaged"),
    }
    repo.commit({})
    (folder := tmp_path / "docs").mkdir()
    for name, content in (
        {name: content for name, (content, _) in causes.items()} | {"good.md": RULE.encode(), "logo.png": b"x"}
    ).items():
        (folder / name).write_bytes(content)
    intake = open_assistant(repo).add_documents(from_paths([folder]))
    assert [document.name for document in intake.added] == ["docs/good.md"]
    reasons = {refusal.name.removeprefix("docs/"): refusal.reason for refusal in intake.refused}
    assert reasons.keys() == causes.keys()
    assert all(name in reasons[name] and cause in reasons[name] for name, (_, cause) in causes.items()), reasons


def test_a_zip_with_a_zip_inside(repo, open_assistant):
    repo.commit({})
    inner = samples.zipped({"b.md": "Second.", "deeper.zip": b"never opened"})
    export = samples.zipped({"wiki/退款.md": CHINESE, "__MACOSX/._a.md": "x", "../a.png": "x", "part.zip": inner})
    intake = open_assistant(repo).add_documents(unpacked(Upload("export.zip", export)))
    assert ([document.name for document in intake.added], intake.refused) == (
        ["export/wiki/退款.md", "export/part/b.md"],
        [],
    )


def test_names_replacement_and_removal(repo, open_assistant, tmp_path):
    repo.commit({})
    assistant = open_assistant(repo)

    def add(folder, text):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "README.md").write_text(text)
        assistant.add_documents(from_paths([tmp_path / folder / "README.md"]))
        return {passage.source.path: passage.chunk.text for passage in assistant.checkout.index.passages("team")}

    add("api", "One.")
    assert add("web", "Two.") == {"README.md": "One.", "web/README.md": "Two."}
    assert add("web", "Three.") == {"README.md": "One.", "web/README.md": "Three."}
    assert add("moved", "One.") == {"README.md": "One.", "web/README.md": "Three."}

    twins = assistant.add_documents([Upload("notes.md", b"Three."), Upload("notes.md", b"Four.")])
    assert [document.name for document in twins.added] == ["notes.md", "notes (2).md"]
    contents = "SELECT count(*) FROM contents"
    assert (
        assistant.checkout.records.db.value(contents) == 4
    )  # "Three." is stored once, and "Two." as an earlier version
    assert len(assistant.search("three").hits) == len({hit.quote for hit in assistant.search("three").hits})

    assistant.library.complete()
    for document in assistant.documents():
        assistant.remove_document(document.name)
    assert assistant.checkout.records.db.value(contents) == 0
    assert assistant.search("three", kinds=["doc"]).hits == []
    assistant.library.complete()
    assert assistant.checkout.index.unused(assistant.library.retriever("en").collections[0].name) == []
