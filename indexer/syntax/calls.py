"""Which functions a call may reach, and whether it fits them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from indexer.syntax.resolver import Resolver
from indexer.syntax.signatures import Parameter, Passing, arguments_of, misfit, parameters_of
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, definitions_in, is_name, parts_of, text_of
from kb.phrase import Phrase


def callees(resolver: Resolver, file: SourceFile, name: Node) -> list[Definition] | Gap:
    """Every overload that the called name stands for. A class stands for its constructors."""
    spelled, language = text_of(name), file.language
    if spelled == "super" and language.name != "python":
        found = resolver.superclasses_at(file, name)
    else:
        found = resolver.class_at(file, name) if spelled in language.selves - {"self"} else resolver.resolve(file, name)
    functions = []
    for definition in definitions_in(found):
        if definition.kind != "class" or language.has_field_constructor(definition):
            functions.append(definition)
        elif language.implicit_this:  # constructors are not inherited
            functions += resolver.own_members(definition, language.constructor)
        else:
            functions += definitions_in(resolver.member((definition,), language.constructor, language))
    return functions or (found if isinstance(found, Gap) else Gap.OUTSIDE)


def misfit_of(resolver: Resolver, file: SourceFile, name: Node, functions: Sequence[Definition]) -> Phrase | None:
    """Why a call fits none of the functions. None when it fits one, or when that cannot be told."""
    call = resolver.call_of(file, name)
    problems = []
    for function in functions:
        parameters = passed_parameters(resolver, file, name, function)
        if call is None or parameters is None or not (problem := misfit(parameters, arguments_of(file, call))):
            return None
        problems.append(problem)
    return problems[-1] if problems else None


def passed_parameters(
    resolver: Resolver, file: SourceFile, name: Node, function: Definition
) -> tuple[Parameter, ...] | None:
    """The parameters that this call has to fill: all but a `self` that the receiver fills."""
    if function.kind == "class":
        return parameters_of(function) if function.part("parameters") else _field_parameters(resolver, function)
    parameters, language = parameters_of(function), function.file.language
    if not parameters or not function.owner:
        return parameters
    receiver = resolver.receiver(file, name)
    through_class = receiver is not None and _names_a_class(resolver, file, receiver)
    if language.name == "python":
        if re.search(r"property|\.setter", function.header):
            return None
        if "staticmethod" in function.header or parameters[0].passing is Passing.REST:
            return parameters
        of_metaclass = text_of(receiver) == parameters[0].name == "cls" and function.name != "__new__"
        bound = (
            "classmethod" in function.header
            or of_metaclass
            or (not through_class and bool(receiver) if text_of(name) == function.name else True)
        )
        return parameters[bound:]
    if language.name == "go" and through_class:
        return None
    return parameters[parameters[0].name == "self" and not through_class :]


def _names_a_class(resolver: Resolver, file: SourceFile, node: Node) -> bool:
    if node.parent and node.parent.type == "scoped_identifier":
        return True
    last = parts_of(node)[-1] if node.type in file.language.members else node
    if text_of(last) == "cls":
        return True
    return is_name(last) and any(found.kind == "class" for found in definitions_in(resolver.resolve(file, last)))


def _field_parameters(resolver: Resolver, owner: Definition) -> tuple[Parameter, ...] | None:
    """A data class's constructor: its annotated fields, after those of its bases."""
    lineage = [*reversed(resolver.ancestors(owner)), owner]
    if any(isinstance(base, Gap) for member in lineage for base in resolver.bases(member)):
        return None
    fields = {}
    for holder in filter(owner.file.language.has_field_constructor, lineage):
        for name, (member, *_) in holder.members.items():
            declared, value = text_of(member.part("type")), text_of(member.part("value"))
            if member.kind != "variable" or not declared or "field" in member.captures:
                continue
            if re.search(r"ClassVar|KW_ONLY", declared) or "init=False" in value:
                continue
            required = not value or (re.match(r"(\w+\.)?field\(", value) and "default" not in value)
            fields[name] = Parameter(name, Passing.EITHER, None if required else value, declared)
    return tuple(fields.values())
