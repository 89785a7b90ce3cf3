"""A public name that goes or asks more of its callers, when all of those are in other repositories."""

from collections.abc import Iterator

from indexer.files import is_changelog, is_document, is_test
from indexer.syntax.hierarchy import is_marked_override, overridden_by
from indexer.syntax.signatures import accepts_all_calls_of
from indexer.syntax.symbols import Definition
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.edits import Edit, subject_of
from reviewer.findings import Finding, fingerprint
from reviewer.summary import listing

_CITED = 6


def public_api(change: Change) -> Iterator[Finding]:
    arrived = {edit.new.qualified for edit in change.edits if edit.new and not edit.old}
    leaving = {edit.old for edit in change.source_edits if not edit.new}
    unused = []
    for edit in change.source_edits:
        old = edit.old
        if not old or old.parent in leaving or old.qualified in arrived or not _is_incompatible(edit, old):
            continue
        if _is_published(change, old) and not any(
            not is_test(use.file.path) and not use.is_import for use in change.uses(old)
        ):
            unused.append(old)
    if unused:
        names = listing([verbatim(f"`{definition.qualified}`") for definition in unused])
        yield Finding(
            check="public-api",
            verdict="may-break",
            title=Phrase("Changes public API that nothing here uses: ", "修改了本仓库内无人使用的公开接口：") + names,
            why=Phrase(
                "Its users, if it has any, are in other repositories, which were not checked.",
                "它的使用方（如果有）在其他仓库，未被检查。",
            ),
            fix=Phrase("Deprecate it first, or announce the break.", "请先标记为弃用，或公告这一不兼容变更。"),
            citations=[change.cite_old(d.file.path, d.line, roles.WAS) for d in unused[:_CITED]],
            subject=subject_of(unused[0]),
            fingerprint=fingerprint("public-api", [definition.key for definition in unused]),
        )


def _is_incompatible(edit: Edit, old: Definition) -> bool:
    if not edit.new or edit.is_renamed:
        return True
    overloads = edit.new.file.by_qualified_name[edit.new.qualified]
    return edit.is_reshaped and not any(accepts_all_calls_of(new, old) for new in overloads)


def _is_published(change: Change, definition: Definition) -> bool:
    language = definition.file.language
    if not language.is_public(definition) or is_marked_override(definition) or overridden_by(change.before, definition):
        return False
    if language.embeds and definition.owner:  # Go reaches a method through any interface that has its name
        files = change.before.files_with(definition.name, change.before.paths_mentioning(definition.name, language))
        return not any(
            d.name == definition.name and d.key != definition.key and "abstract" in d.captures
            for f in files
            for d in f.outline
        )
    if language.nominal:
        return True
    # Python and JavaScript make everything importable, so go by what an entry point or the manual names.
    top = definition.qualified.partition(".")[0]
    return any(
        path.rpartition("/")[2].startswith(("__init__.", "index.")) or (is_document(path) and not is_changelog(path))
        for path, _ in change.spelled(top, in_base=True)
    )
