"""The type of an expression, as far as declarations, constructors and containers tell it."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import (
    Definition,
    Found,
    Gap,
    Module,
    Symbol,
    child,
    definitions_in,
    is_name,
    merge,
    parts_of,
    text_of,
)

if TYPE_CHECKING:
    from indexer.syntax.resolver import Resolver


def infer_type(resolver: Resolver, file: SourceFile, node: Node, layers: int) -> Found:
    language, kind = file.language, node.type
    if not is_name(node) and (special := language.special(resolver, file, node)) is not None:
        return Gap.UNKNOWN if layers else special
    if kind in language.transparent:
        return resolver.type_of(file, child(node, language.transparent[kind]), layers)
    if kind in language.unwrapping:
        return resolver.type_of(file, child(node, language.unwrapping[kind]), layers + 1)
    if kind in language.containers:
        return _container_type(resolver, file, node, layers)
    if kind in language.calls:
        return _result_type(resolver, file, node, layers)
    if kind in language.members:
        field = language.members[kind][1]
        return resolver.type_of(file, child(node, field) if field else parts_of(node)[-1], layers)
    if node.child_count == 0 and text_of(node) in language.selves and not resolver.receiver(file, node):
        return Gap.UNKNOWN if layers else resolver.class_at(file, node)
    if kind == "super":
        return resolver.superclasses_at(file, node)
    if (
        kind == "identifier"
        and not layers
        and not resolver.receiver(file, node)
        and (tested := language.narrowed(node))
    ):
        return resolver.type_of(file, tested)
    if is_name(node):
        return _types_of(resolver, resolver.resolve(file, node), layers, called=False)
    return Gap.OUTSIDE if kind in language.literals else Gap.UNKNOWN


def _container_type(resolver: Resolver, file: SourceFile, node: Node, layers: int) -> Found:
    own_field, held_field = file.language.containers[node.type]
    own, held = child(node, own_field) if own_field is not None else None, child(node, held_field)
    if held and held.type in ("type_arguments", "type_parameter", "template_argument_list"):
        held = next((part for part in parts_of(held) if part.type != "lifetime"), None)
    name = text_of(own).replace("::", ".").rpartition(".")[2]
    if name in file.language.wrappers:
        return resolver.type_of(file, held, layers)
    if own and name[:1].islower() and node.type == "subscript" and name not in file.language.builtins:
        return resolver.type_of(file, own, layers + 1)  # indexing a value, which Python spells like a generic type
    if layers:
        return Gap.UNKNOWN if name.endswith(("Map", "ict", "Mapping")) else resolver.type_of(file, held, layers - 1)
    return resolver.type_of(file, own) if own else Gap.OUTSIDE


def _result_type(resolver: Resolver, file: SourceFile, call: Node, layers: int) -> Found:
    language = file.language
    callee = child(call, language.calls[call.type][0])
    while callee and not is_name(callee) and callee.child_count:
        fields = language.members.get(callee.type)
        if not fields and not callee.type.startswith(("generic_", "template_")):
            return Gap.UNKNOWN
        callee = parts_of(callee)[-1 if fields else 0]
    if callee is None:
        return Gap.UNKNOWN
    if text_of(callee) in language.selves:
        return resolver.type_of(file, callee, layers)
    found = resolver.resolve(file, callee)
    if isinstance(found, Gap) and (receiver := resolver.receiver(file, callee)):
        if text_of(callee) in language.unwrappers:
            return resolver.type_of(file, receiver, layers + 1)
        if text_of(callee) in language.copiers:
            return resolver.type_of(file, receiver, layers)
    if isinstance(found, Gap):  # what a library's function returns may well be one of ours
        return Gap.OUTSIDE if text_of(callee)[:1].isupper() or text_of(callee) == "new" else Gap.UNKNOWN
    return _types_of(resolver, found, layers, called=True)


def _types_of(resolver: Resolver, found: Found, layers: int, called: bool) -> Found:
    if isinstance(found, Gap):
        return Gap.OUTSIDE if found is Gap.ABSENT else found
    declared = [s for s in found if isinstance(s, Definition) and s.kind == "variable" and s.declared_type]
    values = [s for s in found if not (isinstance(s, Definition) and text_of(s.part("value")) in ("None", "null"))]
    types = [_symbol_type(resolver, symbol, layers, called) for symbol in declared or values]
    return Gap.UNKNOWN if Gap.UNKNOWN in types or not types else merge(types)


def _symbol_type(resolver: Resolver, symbol: Symbol, layers: int, called: bool) -> Found:
    if isinstance(symbol, Module):
        return (symbol,)
    if symbol.kind == "class":
        return resolver.type_of(symbol.file, symbol.part("items"), layers) if layers else (symbol,)
    if "instance" in symbol.captures and symbol.parent:
        return (symbol.parent,)
    if symbol.kind == "function":
        is_property = "property" in symbol.header or symbol.header.endswith("get ")
        return resolver.type_of(symbol.file, symbol.part("type"), layers) if called != is_property else Gap.UNKNOWN
    if called:
        return Gap.UNKNOWN
    if (declared := symbol.declared_type) and text_of(declared) not in ("var", "auto"):
        return resolver.type_of(symbol.file, declared, layers)
    if items := symbol.part("items"):
        return resolver.type_of(symbol.file, items, layers + 1)
    if manager := symbol.part("entered"):
        return _entered_type(resolver, symbol.file, manager, layers)
    return resolver.type_of(symbol.file, symbol.part("value"), layers)


def _entered_type(resolver: Resolver, file: SourceFile, manager: Node, layers: int) -> Found:
    """What Python's `with manager as name` binds."""
    callee = manager.child_by_field_name("function")
    name = callee and (callee.child_by_field_name("attribute") or callee)
    functions = definitions_in(resolver.resolve(file, name)) if name and is_name(name) else []
    if functions and all("contextmanager" in function.header for function in functions):
        return _types_of(resolver, tuple(functions), layers + 1, called=True)
    statement = manager.parent
    while statement and statement.type != "with_statement":
        statement = statement.parent
    entry = "__aenter__" if statement and statement.children[0].type == "async" else "__enter__"
    own = resolver.type_of(file, manager)
    methods = definitions_in(resolver.member(own, entry, file.language))
    if methods and all(re.search(r"\breturn self$", text_of(method.node)) for method in methods):
        return Gap.UNKNOWN if layers else own  # which may be a subclass of what the annotation says
    found = _types_of(resolver, tuple(methods), layers, called=True)
    return found if definitions_in(found) else Gap.UNKNOWN
