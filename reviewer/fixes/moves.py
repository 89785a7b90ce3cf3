"""Pointing imports at a module that moved, or at the module that a definition moved to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from indexer.syntax.references import references
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Gap, Import, files_in, line_of, text_of
from reviewer.change import Change
from reviewer.findings import Finding
from reviewer.fixes.rewrites import Rewrite, cited_in_head

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.M)


def moved_module(change: Change, finding: Finding) -> Iterator[Rewrite]:
    if finding.check != "removed-name":
        return
    for old, new in _moves(change, finding):
        name = old.language.module_name(old.path)
        for file in change.after.files_with(name, change.after.paths_mentioning(name, old.language)):
            imports = [*_imports(change, file, old.path, new.path), *_includes(change, file, old.path, new.path)]
            yield from imports
            for node in references(file, name) if old.path not in change.head.files else ():
                is_done = any(done.start < node.end_byte and node.start_byte < done.end for done in imports)
                if text_of(node) == name and not is_done and _is_stale(change, file, node, old.path):
                    yield Rewrite.of(file, node, new.language.module_name(new.path))


def _moves(change: Change, finding: Finding) -> Iterator[tuple[SourceFile, SourceFile]]:
    """Where what the finding is about was, and where it is."""
    subject = finding.subject
    if subject and (home := change.before.file(subject.path)):
        added = [new for old, new in map(change.parsed, change.files) if new and new.path != home.path]
        homes = [file for file in added if subject.name in file.by_qualified_name]
        yield from ((home, file) for file in homes if len(homes) == 1)
        return
    cited = [(change.after.file(c.path), c.start_line) for c in cited_in_head(change.head, finding)]
    for old, new in (change.parsed(file) for file in change.files if file.old_path != file.new_path):
        name = old.language.module_name(old.path) if old else ""
        places = (
            (file, n) for file, line in cited if file and name for n in references(file, name) if line_of(n) == line
        )
        if old and new and any(_is_stale(change, file, node, old.path) for file, node in places):
            yield old, new


def _is_stale(change: Change, file: SourceFile, node: Node, old: str) -> bool:
    return old in files_in(change.before.resolve(file, node)) and isinstance(change.after.resolve(file, node), Gap)


def _imports(change: Change, file: SourceFile, old: str, new: str) -> Iterator[Rewrite]:
    statements: dict[Node, list[Import]] = defaultdict(list)
    for imported, _ in file.imports:
        if imported.module_node and old in files_in(change.before.locate(file, imported.module)):
            statements[imported.module_node].append(imported)
    for node, imports in statements.items():
        module = imports[0].module
        start = file.source.rfind(module.encode(), 0, node.end_byte)
        end = start + len(module.encode())
        # A statement that also imports something which stayed would have to be split, and is left alone.
        is_all_lost = all(isinstance(change.after.follow(file, imported), Gap) for imported in imports)
        if start >= 0 and end > node.start_byte and is_all_lost and (spelling := _respelled(file, module, old, new)):
            yield Rewrite(file.path, start, end, spelling)


def _includes(change: Change, file: SourceFile, old: str, new: str) -> Iterator[Rewrite]:
    is_affected = file.language.family == "c" and old not in change.head.files
    for found in _INCLUDE.finditer(file.text.encode(errors="replace")) if is_affected else ():
        if old in files_in(change.before.locate(file, found[1].decode())):
            spelling = _swap_tail(found[1].decode(), old, new, "/")
            yield Rewrite(file.path, *found.span(1), spelling or _relative(new, file.path))


def _respelled(importer: SourceFile, module: str, old: str, new: str) -> str | None:
    """The new module, written in the manner of the old import."""
    language = importer.language
    if language.name in ("go", "java"):  # a package is a folder
        was, now = posixpath.dirname(old), posixpath.dirname(new)
    else:
        was, now = (re.sub(r"(/(__init__|index))?(\.d)?\.\w+$", "", path) for path in (old, new))
    if language.family == "ecmascript":
        ending = re.search(r"(/index)?(\.[cm]?[jt]sx?)?$", module)
        assert ending
        stem = module[: ending.start()]
        suffix = ("/index" if ending[0] and "/index." in new else "") + (ending[2] or "")
        if not module.startswith("."):
            return (swapped := _swap_tail(stem, was, now, "/")) and swapped + suffix
        relative = _relative(now, importer.path)
        return (relative if relative.startswith(".") else f"./{relative}") + suffix
    if language.name == "python" and module.startswith("."):
        steps = _relative(now, importer.path).split("/")
        return "." * (steps.count("..") + 1) + ".".join(step for step in steps if step not in (".", ".."))
    return _swap_tail(module, was, now, "/" if language.name == "go" else ".")


def _relative(path: str, importer: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{posixpath.dirname(importer)}")


def _swap_tail(module: str, old: str, new: str, separator: str) -> str | None:
    """A module's name ends as its path does. What comes before, such as a source root, has to stay the same."""
    names, steps = module.split(separator), old.split("/")
    shared = 0
    while shared < min(len(names), len(steps)) and names[-shared - 1] == steps[-shared - 1]:
        shared += 1
    root, target = steps[: len(steps) - shared], new.split("/")
    return separator.join(names[:-shared] + target[len(root) :]) if shared and target[: len(root)] == root else None
