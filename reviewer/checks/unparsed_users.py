"""Code that names a removed or redeclared definition where no grammar read it.

That is a file in another language, a component's markup, a notebook, or the text around a syntax error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexer.git.diff import FileChange
from indexer.provenance import Provenance
from indexer.syntax.embedded import extract_unparsed_code, get_importable_families, is_component
from indexer.syntax.references import is_distinctive, references
from indexer.syntax.signatures import Passing, parameters_of
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, Module, definitions_in, line_of
from kb.phrase import Phrase
from reviewer.checks.lost_names import lost_names
from reviewer.checks.sides import Sides
from reviewer.findings import Unchecked

_IMPORT_LINE = re.compile(r"(?m)^.*\b(?:c?import|from|require|include)\b.*")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?://|/?\*|#(?!\s*(?:include|import|define|if))).*")
_NOT_PARSED = Phrase("not parsed", "未解析语法")
_MARKUP = Phrase("its markup is not parsed", "其模板部分未解析")
_SYNTAX_ERROR = Phrase("part of it could not be parsed", "部分内容无法解析")
_BUILD_OUTPUT = Phrase("build output", "构建产物")


@dataclass(frozen=True)
class _Target:
    definition: Definition  # as it was before the change
    name: str  # as a user spells it, which for a constructor is its class's name
    is_removed: bool


def find_unparsed_users(sides: Sides) -> Iterator[Unchecked]:
    """At most one entry for each file, which is fatal if the file also names the definition's module."""
    gaps: dict[str, Unchecked] = {}
    for target in _list_targets(sides):
        for path in sides.reader.snapshot.mentioning(target.name):
            if (sides.only_changed and path not in sides.changed) or (path in gaps and gaps[path].fatal):
                continue
            if gap := _check_file(sides, path, target):
                gaps[path] = gap
    yield from gaps.values()


def _list_targets(sides: Sides) -> Iterator[_Target]:
    for name, lost in lost_names(sides).items():
        for definition in lost.definitions:
            if not _is_still_provided(sides, definition):
                yield _Target(definition, name, is_removed=True)
    for edit in sides.edits:
        if not edit.old or not edit.new or edit.is_renamed or not edit.is_reshaped:
            continue
        if not _accepts_old_calls(edit.old, edit.new):
            yield _Target(edit.old, edit.old.owner if edit.old.is_constructor else edit.old.name, is_removed=False)


def _is_still_provided(sides: Sides, definition: Definition) -> bool:
    """Whether its module re-exports it, its class inherits it, or its package has it in another file."""
    language = definition.file.language
    path = sides.new_paths.get(definition.file.path, definition.file.path)
    file = sides.after.file(path)
    if file is None or language.module_name(path) != language.module_name(definition.file.path):
        return False
    owner = sides.counterpart(definition.parent, in_after=True) if definition.parent else Module("", (path,))
    if owner and not isinstance(sides.after.member((owner,), definition.name, language), Gap):
        return True
    return not definition.parent and not isinstance(language.ambient(sides.after, file, definition.name), Gap)


def _accepts_old_calls(old: Definition, new: Definition) -> bool:
    """Whether `new` only changes types, renames positional parameters or appends optional ones."""
    before = parameters_of(old)
    after = parameters_of(new)
    if before is None or after is None or len(after) < len(before):
        return False
    is_kept = all(
        was.passing is now.passing
        and (was.name == now.name or was.passing is Passing.POSITION)
        and (was.default is None or now.default is not None)
        for was, now in zip(before, after, strict=False)
    )
    appended = after[len(before) :]
    return is_kept and all(p.default is not None or p.passing in (Passing.REST, Passing.NAMED_REST) for p in appended)


def _check_file(sides: Sides, path: str, target: _Target) -> Unchecked | None:
    snapshot = sides.reader.snapshot
    language = target.definition.file.language
    provenance = snapshot.get_provenance(path)
    if provenance is Provenance.BUNDLED and language.family == "ecmascript":
        is_importer = _imports_module(snapshot.text(path) or "", target)
        return _make_gap(path, _BUILD_OUTPUT, target, fatal=False) if is_importer else None
    is_foreign = provenance.can_use_project and language.family in get_importable_families(path)
    file = sides.reader.file(path) if sides.reader.can_refer(path, language) else None
    if file and _has_unparsed_use(sides, file, target):
        return _make_gap(path, _SYNTAX_ERROR, target, fatal=_names_module(file.text, target))
    if not is_foreign:
        return None
    code = _COMMENT_LINE.sub("", extract_unparsed_code(path, snapshot.text(path) or ""))
    offsets = [match.start() for match in _compile_word(target.name).finditer(code)]
    if not target.is_removed:
        offsets = [offset for offset in offsets if _is_stale_call(sides.changed.get(path), code, offset, target)]
    if not offsets:
        return None
    if file and is_component(path):
        if not _is_bound_in_script(sides, file, target):
            return None
        return _make_gap(path, _MARKUP, target, fatal=True)
    # On the JVM, a class of the same package needs no import.
    fatal = _names_module(code, target) if language.family == "java" else _imports_module(code, target)
    return _make_gap(path, _NOT_PARSED, target, fatal) if fatal or is_distinctive(target.name) else None


def _is_bound_in_script(sides: Sides, file: SourceFile, target: _Target) -> bool:
    """Whether a component's markup can reach the target in a way that the proofs did not report."""
    keys = {
        definition.key
        for node in references(file, target.name)
        for definition in definitions_in(sides.before.resolve(file, node))
    }
    if target.definition.key in keys:
        return not target.is_removed
    receiver = re.compile(rf"\.{re.escape(target.name)}\b")
    return _imports_module(file.text, target) and bool(receiver.search(extract_unparsed_code(file.path, file.text)))


def _has_unparsed_use(sides: Sides, file: SourceFile, target: _Target) -> bool:
    if not file.root.has_error and "\r" not in file.text:
        return False
    for node in file.mentions(target.name):
        if "comment" in node.type:  # a lone carriage return ends the comment for a compiler, but not for the grammar
            if target.name.encode() in (node.text or b"").partition(b"\r")[2]:
                return True
        elif _is_stray_use(sides, file, node, target):
            return True
    return file.language.family != "c" and _has_unparsed_import(file, target)


def _is_stray_use(sides: Sides, file: SourceFile, node: Node, target: _Target) -> bool:
    """Whether `node` is a bare token of a syntax error that reads as a use, and that no proof covers."""
    if not (node.is_error or (node.parent and node.parent.is_error)) or node.start_byte in file.defined_at:
        return False
    prefix = file.source[: node.start_byte].decode(errors="replace")
    is_member = bool(target.definition.owner) and not target.definition.is_constructor
    if is_member and not prefix.endswith((".", "->", "::")):
        return False
    # Macros garble sound C, where structs share their fields' names and a garbled function's locals look global.
    may_be_local = target.definition.kind == "variable" and target.definition.file.root.has_error
    if file.language.family == "c" and (is_member or may_be_local):
        return False
    if target.is_removed:
        return all(isinstance(side.resolve(file, node), Gap) for side in (sides.before, sides.after))
    return _is_stale_call(sides.changed.get(file.path), file.text, len(prefix), target)


def _has_unparsed_import(file: SourceFile, target: _Target) -> bool:
    parsed_lines = {line_of(imported.module_node) for imported, _ in file.imports if imported.module_node}
    module = target.definition.file.language.module_name(target.definition.file.path)
    return any(
        line_of(node) not in parsed_lines
        and _is_in_error(node)
        and _IMPORT_LINE.match(file.lines[line_of(node) - 1])
        and "comment" not in node.type
        and _compile_word(target.name).search(file.text)
        for node in file.mentions(module)
    )


def _is_in_error(node: Node | None) -> bool:
    while node and not node.is_error:
        node = node.parent
    return node is not None


def _is_stale_call(change: FileChange | None, code: str, offset: int, target: _Target) -> bool:
    """Whether the name at `offset` is outside an import, and the change edits no line of its argument list."""
    line_start = code.rfind("\n", 0, offset) + 1
    if re.match(r"\s*#?\s*(c?import|from|include)\b", code[line_start:offset]):
        return False
    if change is None:
        return True
    if change.path.lower().endswith(".ipynb"):  # the lines of its cells are not the lines of the file
        return not any(target.name in line for line in change.added.values())
    end = offset + len(target.name)
    if code[end : end + 1] != "(":
        return False
    depth = 0
    for bracket in re.compile(r"[()]").finditer(code, end):
        depth += 1 if bracket[0] == "(" else -1
        end = bracket.end()
        if depth == 0:
            break
    first_line = code.count("\n", 0, offset) + 1
    last_line = first_line + code.count("\n", offset, end)
    return not any(hunk.new.start <= last_line and hunk.new.stop > first_line for hunk in change.hunks)


def _names_module(code: str, target: _Target) -> bool:
    file = target.definition.file
    names = filter(None, (file.language.module_name(file.path), target.definition.owner))
    return any(_compile_word(name).search(code) for name in names)


def _imports_module(code: str, target: _Target) -> bool:
    """An import of the enclosing package counts if it spells the name, which the package may re-export."""
    package = target.definition.file.path.rpartition("/")[0].rpartition("/")[2]
    name = _compile_word(target.name)
    return bool(name.search(code)) and any(
        _names_module(line, target) or (package and _compile_word(package).search(line) and name.search(line))
        for line in _IMPORT_LINE.findall(code)
    )


def _compile_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])")


def _make_gap(path: str, cause: Phrase, target: _Target, fatal: bool) -> Unchecked:
    consequence = Phrase(f", and it may use `{target.name}`", f"，而它可能用到 `{target.name}`")
    return Unchecked(path=path, reason=cause + consequence, fatal=fatal)
