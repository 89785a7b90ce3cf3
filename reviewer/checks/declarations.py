"""Two places that a compiler holds to each other: a C prototype and its body, a Rust struct and its literals."""

from collections.abc import Iterator

from indexer.syntax.references import places_naming
from indexer.syntax.resolver import Resolver
from indexer.syntax.signatures import parameters_of
from indexer.syntax.symbols import Definition, definitions_in, parts_of, text_of
from indexer.syntax.uses import Use
from kb.phrase import Phrase
from reviewer import roles
from reviewer.checks.sides import Sides
from reviewer.edits import subject_of
from reviewer.findings import Finding, fingerprint

_DOES_NOT_COMPILE = Phrase(
    "The two agreed before the change. It no longer compiles.", "改动之前两者一致，现在会编译失败。"
)


def stale_prototypes(sides: Sides) -> Iterator[Finding]:
    reshaped = {e.new.name: e.new for e in sides.edits if e.new and e.is_reshaped and e.new.file.language.family == "c"}
    for name, changed in reshaped.items():
        pairs = [
            (body, prototype)
            for file in sides.reader.files_with(name, sides.users(name, changed.file.language))
            for body in file.top.get(name, ())
            if file.language.name == "c"
            and sides.counts(file, body.name_node)  # in C++ it would be an overload
            and (prototype := _conflict(sides.after, body))
            and (earlier := sides.counterpart(body))
            and not _conflict(sides.before, earlier)
        ]
        if pairs:
            uses = [Use(body.file, body.name_node) for body, _ in pairs]
            yield Finding(
                check="prototype",
                verdict="breaks",
                title=Phrase(f"`{name}` at ", f"`{name}`（")
                + sides.describe(uses)
                + Phrase(" no longer matches its declaration", "）与其声明不再一致"),
                why=_DOES_NOT_COMPILE,
                fix=Phrase(
                    "Give the declaration and the definition the same parameters.", "请让声明和定义的参数一致。"
                ),
                citations=[sides.cite(pairs[0][1], roles.DECLARED), *sides.cite_uses(uses, roles.DEFINED)],
                subject=subject_of(changed),
                fingerprint=fingerprint("prototype", name),
            )


def _conflict(resolver: Resolver, body: Definition) -> Definition | None:
    """A prototype that a function's body disagrees with, if it agrees with none."""
    own = parameters_of(body)
    visible = definitions_in(body.file.language.ambient(resolver, body.file, body.name))
    prototypes = [d for d in [*visible, *body.file.top[body.name]] if d.kind == "function" and "body" not in d.captures]
    declared = [parameters_of(prototype) for prototype in prototypes]
    if own is None or "body" not in body.captures or any(d is None or len(d) == len(own) for d in declared):
        return None
    return next(iter(prototypes), None)


def incomplete_literals(sides: Sides) -> Iterator[Finding]:
    for edit in sides.edits:
        field, struct = edit.definition, edit.definition.parent
        if (
            edit.old
            or field.node.type != "field_declaration"
            or field.file.language.name != "rust"
            or "#[cfg" in field.header
        ):
            continue
        if not struct or not sides.counterpart(struct):
            continue
        paths, uses = sides.users(struct.name, field.file.language), []
        for file, node in [
            place for name in (struct.name, "Self") for place in places_naming(sides.reader, name, paths)
        ]:
            named = node.parent if node.parent and node.parent.type.startswith("scoped_") else node
            literal = named.parent
            if literal and literal.type == "struct_expression" and not literal.has_error and sides.counts(file, node):
                given = parts_of(literal.child_by_field_name("body"))
                names = {text_of(part.child_by_field_name("field") or parts_of(part)[-1]) for part in given}
                whole = field.name in names or any(part.type == "base_field_initializer" for part in given)
                if not whole and struct.key in [
                    found.key for found in definitions_in(sides.after.type_of(file, named))
                ]:
                    uses.append(Use(file, node))
        if uses:
            yield Finding(
                check="struct-literal",
                verdict="breaks",
                title=sides.describe(uses)
                + Phrase(
                    f": `{struct.name}` is built without its new field `{field.name}`",
                    f" 构造 `{struct.name}` 时缺少新字段 `{field.name}`",
                ),
                why=_DOES_NOT_COMPILE,
                fix=Phrase(f"Give `{field.name}` a value there.", f"请在那里给 `{field.name}` 赋值。"),
                citations=[sides.cite(field, roles.ADDED), *sides.cite_uses(uses)],
                subject=subject_of(struct),
                fingerprint=fingerprint("struct-literal", struct.key),
            )
