"""The source files that could use a changed definition, and that the proofs could not read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from indexer.git.blobs import Unread
from indexer.git.repository import GitError
from indexer.syntax.embedded import get_importable_families
from indexer.syntax.language import Language
from indexer.syntax.languages import language_for
from indexer.syntax.resolver import Resolver
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.checks.lost_names import lost_names
from reviewer.checks.sides import Sides
from reviewer.checks.unread import TOO_COMPLEX, why_unread
from reviewer.findings import Unchecked


def fetch_missing_sources(change: Change) -> None:
    """In a partial clone, fetch the source in the changed files' languages, since any of it may hold a use."""
    git = change.checkout.repository
    if not git.promisor:
        return
    languages = {language for path in change.paths if (language := language_for(path))}
    blobs = [
        change.head.files[path]
        for path, cause in change.head.list_unread_sources().items()
        if cause is Unread.MISSING and any(_can_use(change.after, path, language) for language in languages)
    ]
    if blobs:
        with suppress(GitError):  # `find_unread_users` reports what is still missing
            git.fetch(git.promisor, *blobs)
        change.head.reset_word_index()
        change.base.reset_word_index()


def find_unread_users(sides: Sides) -> Iterator[Unchecked]:
    """Runs after the other proofs, which parse the files that name a changed definition."""
    snapshot = sides.reader.snapshot
    causes = {path: why_unread(cause) for path, cause in snapshot.list_unread_sources().items()}
    causes |= dict.fromkeys(sides.reader.list_unparsable(), TOO_COMPLEX)
    paths = sorted(path for path in causes if (path in sides.changed) == sides.only_changed)
    if not paths:
        return
    changed_names = _collect_changed_names(sides)
    for path in paths:
        usable = [names for language, names in changed_names.items() if _can_use(sides.reader, path, language)]
        names = set().union(*usable)
        if names and (found := snapshot.find_words(path, names)):
            name = min(found)
            consequence = Phrase(f", and it may use `{name}`", f"，而它可能用到 `{name}`")
            yield Unchecked(path=path, reason=causes[path] + consequence, fatal=True)


def find_unfollowed_imports(sides: Sides) -> Iterator[Unchecked]:
    """Runs after the other proofs. One entry for each name is enough, since every file of its chain would repeat it."""
    first_paths: dict[str, str] = {}
    for path, name in sorted(sides.before.unfollowed_imports | sides.after.unfollowed_imports):
        first_paths.setdefault(name, path)
    changed_names = set().union(*_collect_changed_names(sides).values()) if first_paths else set()
    for name, path in first_paths.items():
        if name in changed_names:
            reason = Phrase(
                f"`{name}` is re-exported through too many modules to follow", f"`{name}` 的转导出层数过多，无法追踪"
            )
            yield Unchecked(path=path, reason=reason, fatal=True)


def _can_use(resolver: Resolver, path: str, language: Language) -> bool:
    if language.family in get_importable_families(path):
        return resolver.snapshot.get_provenance(path).can_use_project
    return resolver.can_refer(path, language)


def _collect_changed_names(sides: Sides) -> dict[Language, set[str]]:
    """The names whose uses a proof would check. An edit inside a function's body adds none."""
    names: dict[Language, set[str]] = defaultdict(set)
    for name, lost in lost_names(sides).items():
        for language in lost.languages:
            names[language].add(name)
    for edit in sides.edits:
        definition = edit.definition
        is_redeclared = edit.old and edit.new and (edit.is_reshaped or edit.old.header != edit.new.header)
        if is_redeclared:
            names[definition.file.language].add(definition.name)
        # A constructor is called by its class's name, and a new field or abstract member binds the class's users.
        binds_users = not edit.old and (definition.kind == "variable" or "abstract" in definition.captures)
        if definition.owner and (binds_users or (definition.is_constructor and (is_redeclared or not edit.old))):
            names[definition.file.language].add(definition.owner)
    return names
