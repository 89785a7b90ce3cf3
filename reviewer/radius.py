"""The blast radius, small enough to draw: changed definitions, their users, and their tests."""

from typing import get_args

from indexer.files import is_test
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Column, Finding, Node

_EACH_COLUMN = 6
_ORDER = get_args(Column)


def blast_radius(change: Change, findings: list[Finding]) -> list[Node]:
    """The heaviest of each column, with the users that are proved broken first."""
    broken = {(c.path, c.start_line) for f in findings if f.verdict == "breaks" for c in f.citations if not c.commit}
    nodes: list[Node] = []
    places: dict[tuple[str, str], int] = {}
    for edit in ([edit for edit in change.weightiest_edits if edit.old] or change.weightiest_edits)[:_EACH_COLUMN]:
        places |= {_key(side.file, side): len(nodes) for side in (edit.old, edit.new) if side}
        citation = _cite(change, edit.definition.file, edit.definition.line)
        nodes.append(Node(column="changed", name=edit.definition.qualified, citation=citation, uses=[]))
    reached = [found for found in change.reached if found.use.sure and _key(found.origin.file, found.origin) in places]
    for found in sorted(reached, key=lambda r: ((r.use.file.path, r.use.line) not in broken, r.hops, -r.weight)):
        use, user = found.use, found.use.user
        column: Column = "test" if is_test(use.file.path) or (user and user.serves_tests) else "user"
        if column == "user" and found.hops > 1:
            continue
        if (key := _key(use.file, user)) not in places:
            citation, is_broken = _cite(change, use.file, use.line), (use.file.path, use.line) in broken
            is_full = sum(node.column == column for node in nodes) >= _EACH_COLUMN
            if is_full or (citation.commit and not is_broken):  # a use that the change has rewritten
                continue
            places[key], name = len(nodes), user.name if user else use.file.path.rpartition("/")[2]
            nodes.append(Node(column=column, name=name, citation=citation, uses=[], broken=is_broken))
        node = nodes[places[key]]
        used = places.get(_key(found.through.file, found.through), places[_key(found.origin.file, found.origin)])
        if _ORDER.index(nodes[used].column) < _ORDER.index(node.column) and used not in node.uses:
            node.uses.append(used)
    return nodes


def _key(file: SourceFile, definition: Definition | None) -> tuple[str, str]:
    return file.path, definition.qualified if definition else ""


def _cite(change: Change, file: SourceFile, line: int) -> Citation:
    as_it_is_now = change.after.file(file.path) is file or file.path not in change.paths
    return (change.cite_new if as_it_is_now else change.cite_old)(file.path, line, roles.EVIDENCE)
