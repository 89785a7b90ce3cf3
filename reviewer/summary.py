"""What changed, in a line or two."""

from collections.abc import Iterator

from kb.phrase import Phrase, counted, joined, verbatim
from reviewer.change import Change
from reviewer.edits import Edit

_NAMED = 3


def summarize(change: Change) -> Phrase:
    if not change.files:
        return Phrase(f"Nothing changes in {change.commits.label}.", f"{change.commits.label} 没有任何改动。")
    clauses = list(_clauses(change.source_edits or change.edits))
    if not clauses:
        clauses = [Phrase("changes ", "修改 ") + listing([verbatim(file.path) for file in change.files])]
    what = joined(clauses[:3])
    added, removed = (sum(map(len, side)) for side in zip(*((f.added, f.removed) for f in change.files), strict=True))
    return Phrase(
        f"{what.en[0].upper()}{what.en[1:]}. {counted(len(change.files), 'file')}, +{added} -{removed}",
        f"{what.zh}。{len(change.files)} 个文件，+{added} -{removed}",
    )


def listing(items: list[Phrase], most: int = _NAMED) -> Phrase:
    items = list(dict.fromkeys(items))
    shown, more = joined(items[:most], ", ", "、"), len(items) - most
    return shown + Phrase(f" and {more} more", f" 等 {len(items)} 处") if more > 0 else shown


def _clauses(edits: list[Edit]) -> Iterator[Phrase]:
    # A class that comes or goes speaks for its members.
    whole = {edit.definition for edit in edits if not (edit.old and edit.new)}
    edits = [edit for edit in edits if edit.definition.parent not in whole]
    edits.sort(key=lambda edit: (edit.definition.kind == "variable", -len(edit.added_lines) - len(edit.removed_lines)))
    holders = {edit.definition.parent for edit in edits}
    groups: dict[Phrase, list[Phrase]] = {verb: [] for verb in (_RENAMES, _REMOVES, _RESHAPES, _CHANGES, _ADDS)}
    for edit in edits:
        name = verbatim(f"`{edit.definition.qualified}`")
        if edit.old and edit.new and edit.is_renamed:
            old, new = edit.old.qualified, edit.new.name
            groups[_RENAMES].append(Phrase(f"`{old}` to `{new}`", f"`{old}` 为 `{new}`"))
        elif not (edit.old and edit.new):
            groups[_ADDS if edit.new else _REMOVES].append(name)
        elif edit.definition not in holders:
            groups[_RESHAPES if edit.is_reshaped else _CHANGES].append(name)
    return (verb + listing(names) for verb, names in groups.items() if names)


_RENAMES = Phrase("renames ", "重命名 ")
_REMOVES = Phrase("removes ", "删除 ")
_RESHAPES = Phrase("changes the parameters of ", "修改参数：")
_CHANGES = Phrase("changes ", "修改 ")
_ADDS = Phrase("adds ", "新增 ")
