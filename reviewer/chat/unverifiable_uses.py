"""Finds uses of a finding's subject that static analysis cannot check, such as `getattr(lib, "name")` or `f(*args)`."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tree_sitter import Node

from indexer.syntax.calls import callees, passed_parameters
from indexer.syntax.references import places_naming
from indexer.syntax.resolver import Resolver
from indexer.syntax.signatures import accepts_all_calls_of, arguments_of, misfit, parameters_of
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, definitions_in, line_of, parts_of, text_of
from indexer.syntax.uses import Use
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Finding

# The standard-library APIs that look a name up at run time, and a call of a subscript.
_REFLECTION = re.compile(
    r"\b(?:getattr|attrgetter|methodcaller|__getattribute__|globals|locals|vars|eval|exec|import_module|__import__"
    r"|patch(?:\.object)?|Reflect\.\w+|get(?:Declared)?(?:Method|Field)|forName|(?:Method|Field)ByName|dlsym)\s*\("
    r"|\b__dict__\b|\bsys\.modules\b|\]\("
)
_VALUE_CONTEXTS = ("assignment", "argument_list", "arguments", "variable_declarator")


def find_unverifiable_use(finding: Finding, change: Change, previous: Resolver) -> Use | None:
    """Return a use at the head of `change` that may still fail. `previous` is the last head that had `finding`."""
    if finding.check not in ("removed-name", "call-misfit"):
        return None
    current = change.after
    cited_lines = {
        (cited.path, cited.start_line) for cited in finding.citations if cited.role in (roles.USED, roles.CALLER)
    }
    # The use may have moved to another file.
    edited_paths = {
        path for path in change.paths if current.snapshot.files.get(path) != previous.snapshot.files.get(path)
    }
    paths = sorted({path for path, _ in cited_lines} | edited_paths)
    for search in _create_searches(finding, change):
        uses = search.list_uses(current, paths)
        if not search.function and (use := next(filter(_is_on_reflective_line, uses), None)):
            return use
        # A use that was unverifiable before, and that the finding did not cite, does not count.
        previous_uses = [
            use for use in search.list_uses(previous, paths) if (use.file.path, use.line) not in cited_lines
        ]
        if len(uses) > len(previous_uses):
            previous_lines = set(map(_get_line_text, previous_uses))
            return next((use for use in uses if _get_line_text(use) not in previous_lines), uses[0])
    return None


@dataclass(frozen=True)
class _UseSearch:
    name: str
    qualifier: str = ""  # the module or class that declares `name`
    function: Definition | None = None  # if its signature changed; `None` if `name` was removed
    has_lost_parameter: bool = False

    def list_uses(self, resolver: Resolver, paths: list[str]) -> list[Use]:
        paths = [path for path in paths if path in resolver.snapshot.files]
        uses = [
            Use(file, node)
            for file in resolver.files_with(self.name, paths)
            for node in file.mentions(self.name)
            if self._is_lookup_string(resolver, file, node)
        ]
        is_unverifiable = self._is_unverifiable_call if self.function else self._is_unresolved
        references = places_naming(resolver, self.name, paths)
        return uses + [Use(file, node) for file, node in references if is_unverifiable(resolver, file, node)]

    def _is_lookup_string(self, resolver: Resolver, file: SourceFile, node: Node) -> bool:
        if "string" not in node.type or file.in_import(node):
            return False
        text = text_of(node).strip("\"'`")
        name = re.escape(self.name)
        if self.qualifier and re.fullmatch(rf"(?:\w+\.)*{re.escape(self.qualifier)}[.:]{name}", text):
            return True
        if not re.search(rf"^(?:[\w.]+[.:])?{name}$|\b{name}\(", text):
            return False
        while node.parent and "string" in node.parent.type:
            node = node.parent
        if node.parent and node.parent.type == "expression_statement":  # a docstring
            return False
        if node.parent and node.parent.type == "subscript_expression":
            return not isinstance(resolver.resolve(file, parts_of(node.parent)[0]), Gap)
        return _REFLECTION.search(file.text) is not None

    def _is_unresolved(self, resolver: Resolver, file: SourceFile, node: Node) -> bool:
        gap = resolver.resolve(file, node)
        if not isinstance(gap, Gap) or file.language.tolerates_absence(file, node):
            return False
        if resolver.receiver(file, node):
            return gap is not Gap.OUTSIDE or _is_on_reflective_line(Use(file, node))
        # A call whose import was deleted.
        return resolver.call_of(file, node) is not None and not file.get_imports_as(text_of(node))

    def _is_unverifiable_call(self, resolver: Resolver, file: SourceFile, node: Node) -> bool:
        function = self.function
        assert function
        if file.in_import(node):
            return False
        call = resolver.call_of(file, node)
        if call is None:  # passed as a value, so the arguments are supplied elsewhere
            return any(
                target.name == self.name
                and (target.kind == "function" or (target.kind == "class" and _is_value(resolver, file, node)))
                for target in definitions_in(resolver.resolve(file, node))
            )
        targets = callees(resolver, file, node)
        arguments = arguments_of(file, call)
        if isinstance(targets, Gap):
            if not self._is_unresolved(resolver, file, node):
                return False
            targets = [function]
        elif not arguments.spread:
            return False  # the review checks this call
        overloads = [passed_parameters(resolver, file, node, each) for each in targets if each.key == function.key]
        if overloads and arguments.spread and self.has_lost_parameter:
            return True
        explicit_arguments = replace(arguments, spread=False)
        return bool(overloads) and all(
            parameters is None or misfit(parameters, explicit_arguments) for parameters in overloads
        )


def _create_searches(finding: Finding, change: Change) -> list[_UseSearch]:
    subject = finding.subject
    if not subject:  # a module was deleted or moved
        quoted_words = set(re.findall(r"\w+", " ".join(citation.quote for citation in finding.citations)))
        removed_paths = [file.old_path for file in change.files if file.old_path and file.old_path != file.new_path]
        return [
            _UseSearch(name) for name in sorted({PurePosixPath(path).stem for path in removed_paths} & quoted_words)
        ]
    owner, _, name = subject.name.rpartition(".")
    qualifier = owner or PurePosixPath(subject.path).stem
    new = _find_definition(change.after, subject.path, subject.name)
    if not new:
        return [_UseSearch(name, qualifier)]
    if finding.check == "removed-name":
        return []  # the name is defined again
    old = _find_definition(change.before, subject.path, subject.name)
    if old and old.kind == new.kind == "function" and accepts_all_calls_of(new, old):
        return []
    has_lost_parameter = bool(old and _get_parameter_names(old) - _get_parameter_names(new))
    return [_UseSearch(new.owner if new.is_constructor else name, qualifier, new, has_lost_parameter)]


def _find_definition(resolver: Resolver, path: str, qualified_name: str) -> Definition | None:
    file = resolver.file(path)
    return next(reversed(file.by_qualified_name.get(qualified_name, [])), None) if file else None


def _get_parameter_names(function: Definition) -> set[str]:
    return {parameter.name for parameter in parameters_of(function) or ()}


def _is_value(resolver: Resolver, file: SourceFile, node: Node) -> bool:
    """Whether the class at `node` is assigned or passed, as opposed to used as a type."""
    expression = node.parent if resolver.receiver(file, node) else node
    context = expression.parent if expression else None
    if not context or context.type not in _VALUE_CONTEXTS:
        return False
    return not text_of(context.parent).startswith(("isinstance(", "issubclass(", "class "))


def _get_line_text(use: Use) -> str:
    return use.file.lines[line_of(use.node) - 1].strip()


def _is_on_reflective_line(use: Use) -> bool:
    return _REFLECTION.search(_get_line_text(use)) is not None
