"""Running a language's query over a file, and nesting what it captures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node, QueryCursor

from indexer.syntax.language import Captures
from indexer.syntax.symbols import Definition, is_name, text_of

if TYPE_CHECKING:
    from indexer.syntax.source_file import SourceFile

_KINDS = ("function", "class", "extension", "field", "variable")  # where two patterns match one name, the first wins
_NOT_BOUND = ("type", "key", "right", "condition")  # the parts of a pattern that are read, not bound

_Event = tuple[Node, Definition | str]  # a definition, "scope" or "import"
_Open = list[tuple[Node, Definition | None]]  # the definitions and scopes around a place, the outermost first


def collect(file: SourceFile) -> None:
    """Fill in the file's definitions and imports."""
    around: _Open = []
    for node, event in _events(file):
        while around and (around[-1][0].end_byte <= node.start_byte or (around[-1][0] == node and event != "scope")):
            around.pop()
        if event == "scope":
            around.append((node, None))
        elif isinstance(event, str):
            file.imports += [(found, around[-1][0] if around else None) for found in file.language.imports(node)]
        else:
            _place(file, event, around)
            if event.kind != "variable":
                around.append((node, event))


def _events(file: SourceFile) -> list[_Event]:
    language = file.language
    events: list[_Event] = []
    named: dict[int, tuple[Node, Captures]] = {}
    for _, captures in QueryCursor(language.query).matches(file.root):
        if "scope" in captures or "import" in captures:
            role = "scope" if "scope" in captures else "import"
            events.append((captures[role][0], role))
            continue
        captures = language.refine(captures)
        names = captures["name"] if "name" in captures else [*filter(language.binds, _bound(captures["pattern"][0]))]
        if "pattern" in captures and names != captures["pattern"]:  # a part does not have the type of the whole
            captures = {kind: captures[kind] for kind in _KINDS if kind in captures}
        for name in names:
            known = named.setdefault(name.start_byte, (name, {}))[1]
            for capture, nodes in captures.items():
                known[capture] = [*dict.fromkeys(known[capture] + nodes)] if capture in known else nodes
    for name, captures in named.values():
        kind = next(kind for kind in _KINDS if kind in captures)
        node, kind = captures[kind][0], "variable" if kind == "field" else kind
        events.append((node, Definition(file, kind, language.spelling(name), node, name, captures)))
    # A definition comes before the scope that is the same node, and so encloses it.
    return sorted(events, key=lambda event: (event[0].start_byte, -event[0].end_byte, isinstance(event[1], str)))


def _place(file: SourceFile, definition: Definition, around: _Open) -> None:
    captures, language = definition.captures, file.language
    if "global" in captures or "test" in captures:
        around = []
    elif definition.kind == "class" and around and around[-1][0].type == "type_definition":
        around = around[:-1]  # `typedef struct a {...} b` declares the two side by side
    enclosing = (outer for _, outer in reversed(around) if outer)
    scope, holder = around[-1] if around else (None, None)
    if "field" in captures:
        holder = next((outer for outer in enclosing if outer.kind == "class"), None)
    if ("field" in captures and not holder) or (not scope and ("generic" in captures or "parameter" in captures)):
        return
    definition.parent = holder or next(enclosing, None)
    if holder and holder.kind != "function" and "generic" not in captures and "parameter" not in captures:
        definition.owner, definition.scope = holder.name, holder.scope
    elif scope:
        definition.scope, holder = scope, None
        if "parameter" not in captures or (definition.parent and definition.parent.kind == "function"):
            file.locals[definition.name].append(definition)
    elif owner := definition.part("owner"):
        definition.owner = text_of(owner)
    elif definition.kind != "extension" and "test" not in captures:
        file.top[definition.name].append(definition)
    if definition.kind == "function" and definition.name == definition.owner and language.implicit_this:
        definition.name = language.constructor
    if holder and definition.kind != "extension":
        holder.members.setdefault(definition.name, []).append(definition)
    file.definitions.append(definition)


def _bound(pattern: Node) -> Iterator[Node]:
    pending = [pattern]
    while pending:
        node = pending.pop()
        if is_name(node):
            yield node
        elif not node.type.startswith(("scoped_", "attribute", "subscript", "member_")):
            fields = map(node.field_name_for_named_child, range(node.named_child_count))
            pending += [
                part for part, field in zip(node.named_children, fields, strict=True) if field not in _NOT_BOUND
            ]
