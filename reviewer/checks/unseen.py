"""The ways in which a name that leads nowhere may exist all the same, and those in which a failure is meant."""

import posixpath
import re

from pathspec import GitIgnoreSpec
from tree_sitter import Node

from indexer.files import is_document
from indexer.git.snapshot import Snapshot
from indexer.syntax.language import ancestors_of
from indexer.syntax.languages import language_for
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Gap, Module, line_of, text_of

_SILENCED = re.compile(r"noqa|type: ?ignore|(pyright|ty): ?ignore|pylint: ?disable|@ts-|eslint-disable")
_EXPECTS_FAILURE = re.compile(r"(?i)raises|throw|rejects|suppress\(|xfail|\bhasattr\(|\bpatch\b|version_info")
_CAUGHT = re.compile(r"except\s*$|\b(Base)?Exception\b|(Import|ModuleNotFound|Attribute|Name|Type)Error")
_MAKES_NAMES = re.compile(
    r"\b(globals|locals|vars|exec)\(|sys\.(modules|meta_path)|__path__|^\S*\b(__getattr__|setattr)\b"
    r"|^ +setattr\((?!self)|global_enum|_convert_\(|^\s*export (const|let|var) [\[{]|go:generate|\bexports\b",
    re.M,
)
_BUILT = re.compile(r"_pb2|_pb\b|(?i:generated)|\bgen\b|\b_?version$|[+$?!]|\b(dist|build|out|node_modules)/")
_BUILD_SCRIPT = re.compile(r"(^|/)(setup|\w*build\w*)\.\w+$")


def may_be_meant(file: SourceFile, node: Node) -> bool:
    """Whether the code around a place expects it to fail, or has told a checker to pass over it."""
    line = line_of(node)
    if _SILENCED.search("\n".join(file.lines[max(0, line - 2) : line])) or "@ts-nocheck" in file.text[:500]:
        return True
    inner, outer = node, node.parent
    while outer and outer.parent:
        if outer.type == "try_statement":
            handlers = [text_of(part).partition(":")[0] for part in outer.children if part.type == "except_clause"]
            if file.language.name != "python" or any(map(_CAUGHT.search, handlers)):
                return True
        if _SILENCED.search(file.lines[line_of(outer) - 1]):
            return True
        inner, outer = outer, outer.parent
    function = next((d.node for d in reversed(file.around_offset(node.start_byte)) if d.kind == "function"), inner)
    if function.parent and function.parent.type == "decorated_definition":
        function = function.parent
    return _EXPECTS_FAILURE.search(re.sub(r"\bthrow\b|\bRaises:|:raises", "", text_of(function))) is not None


def may_supply(resolver: Resolver, module: Module, name: str) -> bool:
    """Whether a module, or one whose names it takes wholesale, spells the name or makes names as it runs."""
    modules, word = [module], re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    for current in modules:
        if all(path.endswith((".pyi", ".d.ts")) for path in current.files):  # it only describes the real one
            return True
        for path in current.files:
            text = resolver.snapshot.text(path) or ""
            if _MAKES_NAMES.search(text) or not (file := resolver.file(path)):
                return True
            spelled = word.search(text) and list(file.mentions(name))
            if spelled and not all(_is_only_read(resolver, file, node) for node in spelled):
                return True
            for found in (resolver.follow(file, i) for i, _ in file.imports if i.alias == "*"):
                if isinstance(found, Gap):
                    return True
                modules += [source for source in found if isinstance(source, Module) and source not in modules]
    return False


def _is_only_read(resolver: Resolver, file: SourceFile, node: Node) -> bool:
    return not file.root.has_error and (node.type == "comment" or resolver.call_of(file, node) is not None)


def is_planted(resolver: Resolver, file: SourceFile, name: str) -> bool:
    """Whether some file puts this name on something else, as an attribute or a macro, or holds it as a string."""
    word = re.escape(name)
    planting = re.compile(
        rf"\.{word}\s*(:[^=\n]+)?=(?!=)|['\".]{word}['\"]|\b(global .*|macro_rules! )\b{word}\b|\bdeclare module"
    )
    paths = resolver.paths_mentioning(name, file.language)
    return any(planting.search(resolver.snapshot.text(path) or "") for path in paths)


def may_be_built(snapshot: Snapshot, location: str, suffix: str) -> bool:
    """Whether a build may make a module at this path, which has no suffix: git ignores it, a file of another kind has
    its name, or a build script or a setting names it."""
    folder, name = posixpath.split(location)
    if location.startswith("..") or _BUILT.search(location):
        return True
    for above in ancestors_of(folder):
        ignored = GitIgnoreSpec.from_lines(_patterns(snapshot.lines(posixpath.join(above, ".gitignore"))))
        inside = posixpath.relpath(location, above or ".")
        if any(ignored.match_file(inside + ending) for ending in ("", suffix, f"/index{suffix}")):
            return True
    if any(posixpath.basename(path).partition(".")[0] == name for path in snapshot.folders.get(folder, ())):
        return True
    own = language_for(location + suffix)
    named = re.compile(rf"[\w}}][./]{re.escape(name)}\b|PyInit_{re.escape(name)}\b|['\"]{re.escape(name)}['\".]")
    return any(
        named.search(snapshot.text(path) or "")
        for path in snapshot.mentioning(name)
        if not is_document(path)
        and (_BUILD_SCRIPT.search(path) or not (other := language_for(path)) or not own or other.family != own.family)
    )


def _patterns(lines: list[str]) -> list[str]:
    """Less those with a backslash, some of which git passes over and the library refuses."""
    return [line for line in lines if "\\" not in line and line.strip() != "!"]
