"""Classes above and below one another."""

import re

from indexer.syntax.references import is_distinctive, places_naming
from indexer.syntax.resolver import Resolver
from indexer.syntax.symbols import Definition, Gap, contains, definitions_in, text_of


def owner_of(resolver: Resolver, member: Definition) -> Definition | None:
    if member.parent and member.parent.kind == "class":
        return member.parent
    return next(iter(definitions_in(resolver.class_at(member.file, member.name_node))), None) if member.owner else None


def overridden_by(resolver: Resolver, member: Definition) -> list[Definition]:
    """The members of base classes that this one takes the place of."""
    owner = owner_of(resolver, member) if member.kind == "function" and not member.is_constructor else None
    bases = resolver.ancestors(owner) if owner else []
    return [found for base in bases for found in resolver.own_members(base, member.name)]


def is_marked_override(method: Definition) -> bool:
    """Whether the compiler holds the method to a base."""
    if method.parent and method.parent.kind == "extension":
        return "base" in method.parent.captures
    parameters = method.part("parameters")
    trailer = text_of(parameters.parent).rpartition(")")[2] if parameters and parameters.parent != method.node else ""
    return method.file.language.compiled and re.search(r"\b[Oo]verride\b", f"{method.header} {trailer}") is not None


def is_closed(resolver: Resolver, owner: Definition) -> bool:
    """Whether all that a class inherits is in this repository."""
    lineage = [owner, *resolver.ancestors(owner)]
    return not any(
        isinstance(base, Gap) and base is not Gap.ABSENT for held in lineage for base in resolver.bases(held)
    )


def subclasses_of(resolver: Resolver, base: Definition) -> list[Definition]:
    """The classes and extensions that derive from a class, at any remove."""
    if base not in resolver.subclasses:
        language, found = base.file.language, {base: None}
        pending = [base]
        for current in pending:
            # Only a file where the name stands in something like a list of bases is worth parsing.
            heading = re.compile(
                r"(\b(class|struct|interface|impl|trait|type|new|as|_)\b[^{;]{0,300}?\b|^[ \t]*[\w.*]*)"
                rf"{re.escape(current.name)}\b",
                re.M,
            )
            paths = [
                p
                for p in resolver.paths_mentioning(current.name, language)
                if heading.search(resolver.snapshot.text(p) or "")
            ]
            for file, node in places_naming(resolver, current.name, paths):
                for candidate in file.around_offset(node.start_byte)[:1]:
                    written = [b for b in candidate.captures.get("base", ()) if contains(b, node)]
                    targets = [target.key for b in written for target in definitions_in(resolver.type_of(file, b))]
                    if current.key in targets and candidate not in found:
                        found[candidate] = None
                        pending += [candidate] * (candidate.kind == "class" and not candidate.scope)
        resolver.subclasses[base] = list(found)[1:]
    return resolver.subclasses[base]


def implementers_of(resolver: Resolver, interface: Definition) -> list[Definition]:
    """Go's types that have every method of an interface. One common method alone says too little."""
    names, language = list(interface.members), interface.file.language
    if not names or (len(names) == 1 and not is_distinctive(names[0])):
        return []
    rarest = min(names, key=lambda name: len(resolver.paths_mentioning(name, language)))
    files = resolver.files_with(rarest, resolver.paths_mentioning(rarest, language))
    owners = {
        owner_of(resolver, d): None
        for file in files
        for d in file.outline
        if d.name == rarest and "owner" in d.captures
    }
    return [owner for owner in owners if owner and all(resolver.own_members(owner, name) for name in names)]
