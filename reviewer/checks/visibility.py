"""A definition that the change makes private, and a line that uses it from where it can no longer be reached."""

from collections.abc import Iterator

from indexer.syntax.references import places_naming
from indexer.syntax.symbols import Definition, definitions_in
from indexer.syntax.uses import Use
from kb.phrase import Phrase
from reviewer import roles
from reviewer.checks.sides import Sides
from reviewer.edits import subject_of
from reviewer.findings import Finding, fingerprint


def hidden_names(sides: Sides) -> Iterator[Finding]:
    for edit in sides.edits:
        old, new = edit.old, edit.new
        if not old or not new or edit.is_renamed:
            continue
        language = new.file.language
        if language.is_private(new) and not language.is_private(old) and (uses := list(_shut_out(sides, new))):
            where, name = sides.describe(uses), new.qualified
            yield Finding(
                check="visibility",
                verdict="breaks",
                title=where
                + Phrase(
                    f" still {'uses' if len(uses) == 1 else 'use'} `{name}`, which is now private",
                    f" 仍在使用 `{name}`，但它已改为私有",
                ),
                why=Phrase(
                    f"`{name}` can no longer be reached from there, so it no longer compiles.",
                    f"那里已无法访问 `{name}`，这会导致编译失败。",
                ),
                fix=Phrase(f"Keep `{name}` visible, or stop using it at ", f"请保持 `{name}` 可见，或修改 ")
                + where
                + Phrase(".", "。"),
                citations=[sides.cite(new, roles.CHANGED), *sides.cite_uses(uses)],
                subject=subject_of(new),
                fingerprint=fingerprint("visibility", new.key),
            )


def _shut_out(sides: Sides, hidden: Definition) -> Iterator[Use]:
    language = hidden.file.language
    for file, node in places_naming(sides.reader, hidden.name, sides.users(hidden.name, language)):
        if not file.language.compiled or not sides.counts(file, node) or file.language.tolerates_absence(file, node):
            continue
        found = definitions_in(sides.after.resolve(file, node))
        if hidden.key in {target.key for target in found} and all(
            language.is_private(target) and not language.shares_privates(sides.after, target, file) for target in found
        ):
            yield Use(file, node)
