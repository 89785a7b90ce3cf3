"""A new line that never worked: it names what is not there, or calls a function in a way that it does not take.

The other proofs compare two look-ups. This has only one, so it asks more of it before it speaks.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from indexer.files import is_test
from indexer.provenance import Provenance
from indexer.syntax.calls import callees, misfit_of
from indexer.syntax.hierarchy import subclasses_of
from indexer.syntax.references import places_naming
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, Module, definitions_in, files_in, line_of, text_of
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.calls import doubt_of_call
from reviewer.checks.defects import Defect, defect_at, holders_of, names_on
from reviewer.checks.unseen import is_planted, may_be_built, may_be_meant, may_supply
from reviewer.edits import subject_of
from reviewer.findings import Finding, Unchecked, fingerprint

MAX_NAMES = 100_000  # looked up for one change
_FILES_FOR_PRECEDENT = 10
_LANGUAGES = ("python", "typescript", "javascript", "go", "rust", "java")  # in C, a macro can make any line right
_STUB_SUFFIXES = (".pyi", ".d.ts")
_SAMPLE_DIRECTORY = re.compile(r"(?i)(^|/)(\w*fixtures?|test_?data|\w*templates?|snippets|docs?(_src)?)/")
_FIXTURE_DIRECTORY = re.compile(r"(?i)(^|/)(\w*fixtures?|test_?data)/")
_TEST_INPUT_DIRECTORY = re.compile(r"(?i)(^|/)(data|cases)/")

_PROVED = Phrase("It fails as soon as that line is compiled or run.", "该行一编译或执行就会出错。")
_BUILT = Phrase(
    "A build step may make it, or its file was never added.", "它可能由构建步骤生成，也可能是文件没有提交。"
)
_MADE = Phrase("A macro, a tool or code that runs earlier may supply it.", "宏、工具或先执行的代码仍可能提供它。")
_PARTLY_PARSED = Phrase("Part of the file could not be parsed.", "该文件有部分内容无法解析。")
_DISPATCHED = Phrase("Another definition may take the call.", "这次调用也可能由别的定义接收。")


def broken_new_code(change: Change) -> Iterator[Finding | Unchecked]:
    causes: dict[object, list[tuple[Defect, Phrase]]] = defaultdict(list)
    budget = MAX_NAMES
    for changed in sorted(change.files, key=lambda file: is_test(file.path)):
        if not changed.provenance.can_use_project:
            continue
        file = change.parsed(changed)[1]
        if not file or file.language.name not in _LANGUAGES or file.path.endswith(_STUB_SUFFIXES):
            continue
        is_copied = changed.provenance is Provenance.COPIED
        if is_copied and not _imports_project(change.after, file):
            continue
        candidates = (node for node in names_on(file, changed.added) if _is_worth_a_look(change.after, file, node))
        nodes = list(islice(candidates, budget + 1))
        if len(nodes) > budget:
            reason = Phrase(
                f"the change's new names exceed the limit of {MAX_NAMES:,}", f"改动新增的名字超过 {MAX_NAMES} 个的上限"
            )
            yield Unchecked(path=file.path, reason=reason, fatal=True)
        defects = []
        for node in nodes[:budget]:
            defect = defect_at(change.after, file, node)
            if not defect or (is_copied and not _misuses_project(change.after, defect)):
                continue
            if (outcome := _outcome(change, defect)) and not _has_precedent(change, defect):
                defects.append((defect, outcome))
        budget = max(0, budget - len(nodes))
        if file.root.has_error:  # the parser may have lost the import or the definition that a name needs
            if line := next((line_of(defect.node) for defect, _ in defects if not defect.functions), None):
                reason = Phrase(
                    f"a name on line {line} could not be resolved, and part of the file could not be parsed",
                    f"第 {line} 行的名字无法解析，且文件有部分内容无法解析",
                )
                yield Unchecked(path=file.path, reason=reason)
            defects = [(defect, _PARTLY_PARSED) for defect, _ in defects if defect.functions]
        if defects and _is_sample(change.after, file):
            excused = {defect for defect, _ in defects if _may_be_deliberate(change.after, defect)}
            defects = [(defect, outcome) for defect, outcome in defects if defect not in excused]
            if excused:
                line = min(line_of(defect.node) for defect in excused)
                reason = Phrase(
                    f"line {line} would fail, but this is a sample that no source imports",
                    f"第 {line} 行会出错，但这是没有被源码导入的示例",
                )
                yield Unchecked(path=file.path, reason=reason)
        for defect, outcome in defects:
            causes[defect.functions[0].key if defect.functions else text_of(defect.node)].append((defect, outcome))
    for cause, places in causes.items():
        yield _finding(change, cause, sorted(places, key=lambda place: place[1] != _PROVED))


def _is_project_source(resolver: Resolver, path: str) -> bool:
    provenance = resolver.snapshot.get_provenance(path)
    return provenance in (Provenance.HANDWRITTEN, Provenance.GENERATED) and not _has_sample_path(path)


def _imports_project(resolver: Resolver, file: SourceFile) -> bool:
    paths = (path for imported, _ in file.imports for path in files_in(resolver.follow(file, imported, 0)))
    return any(_is_project_source(resolver, path) for path in paths)


def _misuses_project(resolver: Resolver, defect: Defect) -> bool:
    """Whether the function that is called, or the module that lacks the name, is the project's own source."""
    holders = defect.functions or holders_of(resolver, defect.file, defect.node) or Gap.UNKNOWN
    paths = [*files_in(holders), *(definition.file.path for definition in definitions_in(holders))]
    return any(_is_project_source(resolver, path) for path in paths)


def _may_be_deliberate(resolver: Resolver, defect: Defect) -> bool:
    """For a defect in a sample. A fixture may be wrong in any way; a template may only lack its surroundings."""
    path = defect.file.path
    return is_test(path) or bool(_FIXTURE_DIRECTORY.search(path)) or not _misuses_project(resolver, defect)


def _has_sample_path(path: str) -> bool:
    return bool(_SAMPLE_DIRECTORY.search(path) or (is_test(path) and _TEST_INPUT_DIRECTORY.search(path)))


def _is_sample(resolver: Resolver, file: SourceFile) -> bool:
    """Whether a file may be broken on purpose: its directory says so, and no source outside one imports it."""
    if not _has_sample_path(file.path):
        return False
    module = file.language.module_name(file.path)
    paths = [path for path in resolver.paths_mentioning(module, file.language) if not _has_sample_path(path)]
    return not any(
        file.path in files_in(resolver.follow(importer, imported, steps))
        for importer in resolver.files_with(module, paths)
        for imported, _ in importer.imports
        if imported.module
        for steps in (0, None)
    )


def _is_worth_a_look(resolver: Resolver, file: SourceFile, node: Node) -> bool:
    if file.in_import(node) or resolver.call_of(file, node):
        return True
    receiver = resolver.receiver(file, node)
    return receiver is not None and bool(file.get_imports_as(text_of(receiver)))


def _outcome(change: Change, defect: Defect) -> Phrase | None:
    """The proof, or the doubt, or None where there is too little to go on. What worked before is for the proofs."""
    file, node = defect.file, defect.node
    if may_be_meant(file, node):
        return None
    if defect.functions:
        was = callees(change.before, file, node)
        fitted = not isinstance(was, Gap) and not misfit_of(change.before, file, node, was)
        return None if fitted else _of_call(change.after, defect)
    if not isinstance(change.before.resolve(file, node), Gap) or text_of(node).startswith("__"):
        return None
    if module := next((imported.module for imported, _ in file.imports if imported.module_node == node), None):
        return _of_module(change.after, file, module)
    outcome = _of_name(change.after, file, node)
    return None if not outcome or is_planted(change.after, file, text_of(node)) else outcome  # slow, so it goes last


def _of_call(resolver: Resolver, defect: Defect) -> Phrase | None:
    file, node, function = defect.file, defect.node, defect.functions[0]
    language, named = file.language, definitions_in(resolver.resolve(file, node))
    if language.name == "javascript" or function.file.language.name == "javascript" or function.file.root.has_error:
        return None
    if any(doubt_of_call(file, found) or _is_conditional(found) for found in [*defect.functions, *named]):
        return None
    classes = [owner for found in named if found.kind == "class" for owner in [found, *resolver.ancestors(found)]]
    if any(_builds_itself(resolver, owner) for owner in classes):
        return None
    if language.name == "python" and is_test(file.path) and is_planted(resolver, file, text_of(node)):
        return None
    is_method = bool(function.owner) and not classes
    return _DISPATCHED if is_method or language.name == "java" or function.kind == "class" else _PROVED


def _is_conditional(definition: Definition) -> bool:
    """Whether it stands in for something else, on some platform or when an import fails."""
    outer = definition.node.parent
    while outer and outer.type not in ("if_statement", "try_statement"):
        outer = outer.parent
    return outer is not None or "cfg(" in definition.header


def _builds_itself(resolver: Resolver, owner: Definition) -> bool:
    """Whether something other than the constructor that was found may take a class's arguments."""
    heading = text_of(owner.node.child_by_field_name("superclasses"))
    has_unknown_base = any(base is not Gap.ABSENT and isinstance(base, Gap) for base in resolver.bases(owner))
    inherits = has_unknown_base and owner.file.language.constructor not in owner.members
    return inherits or "__new__" in owner.members or bool(re.search(r"metaclass|Enum\b", heading))


def _of_module(resolver: Resolver, file: SourceFile, module: str) -> Phrase | None:
    suffix = posixpath.splitext(file.path)[1]
    if file.language.family == "ecmascript":
        location = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), module))
        return None if may_be_built(resolver.snapshot, re.sub(r"\.[cm]?[jt]sx?$", "", location), suffix) else _BUILT
    if file.language.name != "python":
        return None
    dots, steps = module[: len(module) - len(module.lstrip("."))], module.lstrip(".").split(".")
    for depth in reversed(range(not dots, len(steps))):
        if not isinstance(found := resolver.locate(file, dots + ".".join(steps[:depth])), Gap):
            package, rest = found[0], "/".join(steps[depth:])
            if not isinstance(package, Module) or not (package.files or dots):  # others may share a namespace
                return None
            if package.files and may_supply(resolver, package, steps[depth]) and package.files[0] != file.path:
                return None
            paths = {posixpath.normpath(f"{package.location}/{below}") for below in (steps[depth], rest)}
            return None if any(may_be_built(resolver.snapshot, path, suffix) for path in paths) else _BUILT
    return None


def _of_name(resolver: Resolver, file: SourceFile, node: Node) -> Phrase | None:
    name, language, holders = text_of(node), file.language, holders_of(resolver, file, node)
    if holders is None:
        is_bound = any(imported.alias == name for imported, _ in file.imports)
        is_own = language.name == "python" and not is_bound and len(name) > 2 and not file.in_import(node)
        return _MADE if is_own and not may_supply(resolver, Module("", (file.path,)), name) else None
    if isinstance(holders, Gap) or language.name == "java":
        return None
    modules = [holder for holder in holders if isinstance(holder, Module)]
    if len(modules) < len(holders):
        is_method = language.name == "python" and not name.startswith("_") and resolver.call_of(file, node)
        is_lacking = is_method and not _is_defined_anywhere(resolver, file, name)
        return _MADE if is_lacking and not any(_is_mixed_in(resolver, c) for c in definitions_in(holders)) else None
    if any(may_supply(resolver, module, name) for module in modules):
        return None
    packages = [module for module in modules if module.files[0].endswith("__init__.py")]
    if any(may_be_built(resolver.snapshot, f"{package.location}/{name}", ".py") for package in packages):
        return None
    if packages and name.islower() and not resolver.call_of(file, node):  # it may be meant for a module
        return _BUILT
    if language.name in ("javascript", "rust", "go") or any(map(is_test, files_in(holders))):
        return _MADE
    return _MADE if _is_only_a_type(node) else _PROVED


def _is_mixed_in(resolver: Resolver, owner: Definition) -> bool:
    """Whether its instances may have another base too, which brings the method."""
    return "Mixin" in owner.name or any(len(resolver.bases(heir)) > 1 for heir in subclasses_of(resolver, owner))


def _is_only_a_type(node: Node) -> bool:
    """Whether Python may never evaluate it."""
    outer = node.parent
    while outer and outer.type != "type" and "TYPE_CHECKING" not in text_of(outer.child_by_field_name("condition")):
        outer = outer.parent
    return outer is not None


def _is_defined_anywhere(resolver: Resolver, file: SourceFile, name: str) -> bool:
    definition = re.compile(rf"\b(def|class|as|import) {re.escape(name)}\b|\b{re.escape(name)}\s*[=:,]")
    paths = resolver.paths_mentioning(name, file.language)
    return any(definition.search(resolver.snapshot.text(path) or "") for path in paths)


def _has_precedent(change: Change, defect: Defect) -> bool:
    """Whether the base has the same defect. Then the line only moved, or it works in a way that cannot be seen."""
    name, before = text_of(defect.node), change.before
    paths = before.paths_mentioning(name, defect.file.language)
    paths = sorted(paths, key=lambda path: path not in change.paths)[:_FILES_FOR_PRECEDENT]
    places = [*places_naming(before, name, paths)]
    places += [(f, i.module_node) for f in before.files_with(name, paths) for i, _ in f.imports if i.module_node]
    others = (defect_at(before, file, node) for file, node in places if text_of(node) == name)
    return any(other and other.problem == defect.problem for other in others)


def _finding(change: Change, cause: object, places: list[tuple[Defect, Phrase]]) -> Finding:
    first, outcome = places[0]
    function = next(iter(first.functions), None)
    citations = [change.cite_new(defect.file.path, line_of(defect.node), roles.ADDED) for defect, _ in places]
    citations += [change.cite_new(function.file.path, function.line, roles.DEFINED)] if function else []
    where, subject = f"{first.file.path}:{line_of(first.node)}", function or first.file.at_line(line_of(first.node))
    return Finding(
        check="new-code",
        verdict="breaks" if outcome == _PROVED else "may-break",
        title=Phrase(f"In the new line {where}, ", f"新增的 {where} 中，") + first.problem,
        why=Phrase("The change writes this line, and ", "这一行是本次改动写入的，其中")
        + first.problem
        + Phrase(". ", "。")
        + outcome,
        fix=Phrase("Correct ", "请修正 ")
        + verbatim(where)
        + Phrase(", or add what it expects to the change.", "，或把它需要的内容加入本次改动。"),
        citations=list(dict.fromkeys(citations)),
        subject=subject_of(subject) if subject else None,
        fingerprint=fingerprint("new-code", cause),
    )
