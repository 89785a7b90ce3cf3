"""The project's own parsers read or refuse anything, and take linear time."""

import json
import signal
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.settings import load_settings
from indexer.coverage import read_coverage
from indexer.documents.batch import Upload, unpacked
from indexer.documents.convert import document_text
from indexer.manifests.formats import format_of
from indexer.manifests.listing import parse_listing
from kb.errors import BadInput
from kb.secrets import mask_personal
from reviewer.chat.commands import read_command
from reviewer.chat.mentions import find_mentions, pasted_patch
from reviewer.chat.state import State
from reviewer.rules.loading import read_rules
from reviewer.rules.sarif import read_sarif
from tests.limits.test_sizes import zipped

TREE = SimpleNamespace(files=["src/a.py", "a.py"])
MANIFESTS = ["requirements.txt", "yarn.lock", "pnpm-lock.yaml", "go.mod", "pyproject.toml", "package.json", "pom.xml"]
LINE, QUESTION = 500_000, 10_000


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=12).map("".join)


def coverage(text):
    with suppress(BadInput):
        return read_coverage(text.encode(), TREE)
    return {}


@contextmanager
def processor_seconds(seconds):
    """Many times what linear work needs, and counted on the processor, so that a busy machine does not matter."""
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it takes more than linear time"))
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@given(
    made_of("SF:", "SF:src/a.py\n", "DA:", "1", ",", "-", "1e", "FN:", "TN:", "\n", "end_of_record\n", "C:\\", "../")
)
def test_any_lcov(text):
    assert set(coverage(f"SF:a.py\n{text}\nend_of_record")) <= set(TREE.files)


@given(*[made_of("a.py", "/", "..", "C:/", "1", "-", "nan", "9" * 5000, "site-packages/")] * 4)
def test_any_cobertura(source, name, number, hits):
    lines = f'<lines><line number="{number}" hits="{hits}"/></lines>'
    report = (
        f'<coverage><sources><source>{source}</source></sources><class filename="{name}">{lines}</class></coverage>'
    )
    assert set(coverage(report)) <= set(TREE.files)


WORDS, INDEX = made_of("{0}", "{{", "{9}", "[a](1)", "file://", "%ff", "%00", "C:/", "\ud800", "A"), st.integers(-2, 2)
PLACE = st.fixed_dictionaries({}, optional={"uri": WORDS, "uriBaseId": st.just("A"), "index": INDEX})
MESSAGE = st.fixed_dictionaries({}, optional={"text": WORDS, "id": WORDS, "arguments": st.lists(WORDS, max_size=2)})


@given(PLACE, PLACE, MESSAGE, INDEX, INDEX)
def test_any_sarif(place, base, message, rule, component):
    result = {"message": message, "rule": {"index": rule, "toolComponent": {"index": component}}}
    result["locations"] = [{"physicalLocation": {"artifactLocation": place}}]
    run = {"tool": {"driver": {"rules": [{"id": "r"}]}, "extensions": [{}]}, "results": [result]}
    run |= {"originalUriBaseIds": {"A": base}, "artifacts": [{"location": base}]}
    (read,) = read_sarif(json.dumps({"version": "2.1.0", "runs": [run]}).encode(), "scan")
    (found,) = read.results
    assert read.level_of(found) == "warning"
    assert f"{read.message_of(found)} {read.path_of(found.place.artifact_location)}".encode()


@given(st.integers(0, 260), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_gives_its_documents_or_refusals(at, junk):
    whole = zipped({"a.md": "Alpha " * 9, "文档/b.md": "Beta"})
    for part in unpacked(Upload("x.zip", whole[:at] + junk + whole[at + len(junk) :])):
        assert part.name.startswith("x")


def test_any_settings_file(tmp_path):
    (tmp_path / "home").mkdir()

    @given(made_of("queue_limit", "repos", "tokens", "home", "llm_prices", " = ", "[", "]", "{", "}", '"', "1", "\n"))
    def check(text):
        (tmp_path / "home/settings.toml").write_text(text)
        with suppress(BadInput):
            assert load_settings().queue_limit > 0

    check()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/settings.toml").write_bytes('llm_model = "通义"\r\n'.encode(encoding))
    assert load_settings().llm_model == "通义"


def test_a_manifest_with_no_line_feeds_is_not_taken_for_empty():
    assert "CR alone" in parse_listing("module x\rrequire a.b/c v1.0.0\r", format_of("go.mod")).problem


def test_a_rules_language_may_have_capitals():
    (rule,) = read_rules("rules: [{id: a, message: Log it, language: Python, pattern: print($$$)}]").team
    assert rule.language == ["python"]


def test_any_message_or_address(billing, open_assistant):
    assistant = open_assistant(billing)
    checkout, reviews = assistant.checkout, assistant.reviews
    after = reviews.change(reviews.find("rename")).after

    @given(
        made_of("F", "1", "the last one", "第", "二", "个", "#", "!", "MR ", "main", "..", "`", "charge", "_", "İ", "ſ")
    )
    def message(text):
        assert len(find_mentions(text, State(), checkout.repository, lambda: after).rest) <= 2 * len(text)
        assert (command := read_command(text)) is None or command.why in text

    @given(made_of("gitlab.example", ":", "@", "[", "]", "/", "team", "/-", "/merge_requests/", "/pull/", "7", "%"))
    def address(text):
        with pytest.raises(BadInput):  # the repository has no remote, so nothing is called
            reviews.forges.locate(f"https://{text}")

    message()
    address()
    for start in ("", "ok", "dismiss it", "http://", "the first", "who calls load_invoice "):
        for unit in ("a", " ", "a.", "a_", "!", "1", "ok ", "http://", "\n", "abcdef0 ", "请"):
            text = start + unit * (QUESTION // len(unit)) + "x"
            with processor_seconds(3):
                read_command(find_mentions(text, State(), checkout.repository, lambda: after).rest)


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_long_line_of_a_manifest(name):
    for start, unit in [("", "a"), ("a@", "a"), ("a", " "), ("a==", "1."), ("", "\\\n"), ("", "a \\\n"), ("  a", "@")]:
        with processor_seconds(10):
            parse_listing(start + unit * (LINE // len(unit)) + "x", format_of(name))


@pytest.mark.parametrize("unit", ["a", "\n", " ", "a.", "key", "token=", "://a:", "<!--", "-----BEGIN ", "a@a.", "sk-"])
def test_a_long_line_of_anything_else(unit):
    text = "x" + unit * (LINE // len(unit)) + "x"
    with processor_seconds(10):
        assert pasted_patch(text) is None
        assert coverage(text) == {}
        assert mask_personal(document_text("a.md", text.encode()))
