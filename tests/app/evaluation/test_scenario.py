import pytest

from app.evaluation.run import chosen
from app.evaluation.scenario import Edits, Expect, Revert, Scenario, Turn, read_scenarios, write_scenarios
from kb.errors import BadInput

TABLE = """\
- defaults: {repo: billing, expect: {refuses: true}}
- ask: 天气怎么样？
- {name: own, ask: why, documents: [notes.md], expect: {cites: notes.md}}
- defaults: {kind: boundary}
- {name: undo, change: {revert: abc}, expect: {silent: true}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_with_defaults(tmp_path, encoding):
    (tmp_path / "table.YML").write_text(TABLE, encoding, newline="\r\n")
    first, second, third = read_scenarios([tmp_path])
    assert (first.name, first.repo, first.turns[0].expect) == ("天气怎么样？", "billing", Expect(refuses=True))
    assert (second.documents, second.turns[0].expect) == ([str(tmp_path / "notes.md")], Expect(cites=["notes.md"]))
    assert (third.repo, third.kind, third.change) == (".", "boundary", Revert(revert="abc"))


def test_what_is_written_reads_the_same(tmp_path):
    change = Edits(edit={"a.py": None, "b.py": {"x: y": "no"}, "c.py": "文\n"})
    scenarios = [Scenario(name="123", change=change, turns=[Turn(ask="yes", expect=Expect(refuses=False))])]
    write_scenarios(tmp_path / "new" / "own.yaml", scenarios)
    assert read_scenarios([tmp_path / "new"]) == scenarios


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- {ask: why, expect: {cite: a.md}}", "expect.cite"),
        ("- {ask: why}", "expects nothing"),
        ("- {name: a, expect: {silent: true}}", "neither a question nor a change"),
        ("- {ask: why, faults: [fire], expect: {refuses: true}}", "vectors-down"),
        ("- {ask: why, expect: {says: ''}}", "expect.says"),
        ("- {name: a, change: {comit: abc}, expect: {silent: true}}", "change must be"),
        ("- {ask: why, expect: {says: a}}\n" * 2, "2 scenarios are named 'why'"),
        ("name: a", "must be a list"),
        ("- [", "not valid YAML"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_scenarios([tmp_path / "bad.yaml"])


def test_choosing():
    turns = [Turn(ask="why", expect=Expect(refuses=True))]
    every = [Scenario(name=f"case {n}", kind="faulty" if n == 7 else "normal", turns=turns) for n in range(30)]
    assert chosen(every, "faulty") == chosen(every, "CASE 7") == [every[7]]
    assert len(chosen(every, sample=5)) == 5 and chosen(every, sample=99) == every
    assert chosen(every, sample=5, seed=1) == chosen(every, sample=5, seed=1) != chosen(every, sample=5, seed=2)
    for only in ("(", "nothing"):
        with pytest.raises(BadInput):
            chosen(every, only)
