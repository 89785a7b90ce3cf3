"""References that lead nowhere and calls that do not fit, judged from one tree alone."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexer.syntax.calls import callees, misfit_of
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Found, Gap, child, contains, is_name, line_of, text_of
from kb.phrase import Phrase

_LABELS = ("keyword_argument", "pair", "keyed_element", "field_initializer", "initializer_pair")


@dataclass(frozen=True)
class Defect:
    file: SourceFile
    node: Node  # the name
    problem: Phrase
    functions: tuple[Definition, ...] = ()  # those that a call does not fit; none where the name leads nowhere


def defect_at(resolver: Resolver, file: SourceFile, node: Node) -> Defect | None:
    name = text_of(node)
    if resolver.call_of(file, node) and not isinstance(called := callees(resolver, file, node), Gap):
        problem = misfit_of(resolver, file, node, called)
        subject = Phrase(f"the call to `{name}` ", f"对 `{name}` 的调用")
        return Defect(file, node, subject + problem, tuple(called)) if problem else None
    if _is_reference(file, node) and resolver.resolve(file, node) is Gap.ABSENT:
        nowhere = Phrase(f"`{name}` leads nowhere", f"`{name}` 找不到定义")
        return None if file.language.tolerates_absence(file, node) else Defect(file, node, nowhere)
    return None


def names_on(file: SourceFile, lines: Collection[int]) -> Iterator[Node]:
    """A module's path in an import counts as one name, and a call's name counts for all its lines."""
    wanted, modules = sorted(lines), {imported.module_node for imported, _ in file.imports}
    pending = [file.root]
    while pending:
        node = pending.pop()
        at = bisect_left(wanted, line_of(node))
        if at == len(wanted) or wanted[at] > node.end_point[0] + 1:
            continue
        if is_name(node) or node in modules:
            yield node
            continue
        if node.type in file.language.calls and (callee := child(node, file.language.calls[node.type][0])):
            name = callee.descendant_for_byte_range(callee.end_byte - 1, callee.end_byte)
            if name and is_name(name) and line_of(name) not in lines:
                yield name
        pending += reversed(node.named_children)


def holders_of(resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
    """The modules or classes in which a name is looked for. None for a bare name."""
    for imported, _ in file.imports:
        for step, name in enumerate(imported.name_nodes):
            if contains(name, node) and (imported.module or step):
                return resolver.follow(file, imported, step)
    receiver = resolver.receiver(file, node)
    return resolver.type_of(file, receiver) if receiver else None


def _is_reference(file: SourceFile, node: Node) -> bool:
    if file.in_import(node):  # a default export may have no name to find
        return not any(imported.names == ("default",) and node in imported.name_nodes for imported, _ in file.imports)
    if file.language.name == "java" and node.parent and node.parent.type == "scoped_identifier":
        return False  # the steps before a package's last name nothing
    is_label = node.parent is not None and node.parent.type in _LABELS and node.prev_sibling is None
    return not is_label and node.start_byte not in file.defined_at
