"""Clues to affected files from rare shared words, copied lines and file names. These work in any language."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator

from indexer.files import is_test
from indexer.syntax.references import is_distinctive
from kb.phrase import Phrase
from kb.terms import terms
from reviewer.change import Change
from reviewer.rankings.blend import Clue
from reviewer.tokens import code_tokens, words_in

_WORDS = 600
_LINES = 80
_RARE = 60  # files
_AROUND = 3  # lines


def _sharing(change: Change, words: Iterable[str], en: str, zh: str) -> Iterator[Clue[str]]:
    few = len(change.head.files) / 30  # a plain word is a reason only where it is truly rare
    edited = {edit.definition.name for edit in change.source_edits}
    for word in sorted((word for word in words if len(word) > 3), key=lambda word: (-len(word), word))[:_WORDS]:
        paths = [path for path in change.head.mentioning(word) if path not in change.paths]
        if len(paths) <= _RARE:
            reason = (
                Phrase(en.format(word), zh.format(word))
                if is_distinctive(word) or word in edited or len(paths) < few
                else None
            )
            yield from (Clue(path, 1 / len(paths), reason, word=word) for path in paths)


def dropped_words(change: Change) -> Iterator[Clue[str]]:
    dropped = {
        w for f in change.written if not is_test(f.path) for w in words_in(f.removed.values()) - words_in(f.new_lines)
    }
    return _sharing(
        change,
        dropped - change.added_words,
        "names `{}`, which a changed file no longer does",
        "仍提到改动的文件已不再提及的 `{}`",
    )


def changed_words(change: Change) -> Iterator[Clue[str]]:
    changed = {word for file in change.written for word in words_in([*file.removed.values(), *file.added.values()])}
    return _sharing(change, changed, "names `{}`", "提到了 `{}`")


def nearby_words(change: Change) -> Iterator[Clue[str]]:
    """Whatever lists a new entry's neighbours probably has to list the new entry."""
    lines = [
        line
        for file in change.written
        if not is_test(file.path)
        for hunk in file.hunks
        for line in [
            *file.old_lines[max(0, hunk.old.start - 1 - _AROUND) : hunk.old.start - 1],
            *file.old_lines[hunk.old.stop - 1 : hunk.old.stop - 1 + _AROUND],
        ]
    ]
    nearby = words_in(lines) | {edit.definition.name for edit in change.source_edits}
    return _sharing(change, nearby, "names `{}`, beside the changed lines", "提到了改动附近的 `{}`")


def copied_lines(change: Change) -> Iterator[Clue[str]]:
    """A line that was edited here and stands unedited elsewhere."""
    kept = {line.strip() for file in change.written for line in file.added.values()}
    edited = {line.strip() for file in change.written for line in file.removed.values()} - kept
    for line in sorted(
        (line for line in edited if code_tokens([line]).total() >= 2), key=lambda text: (-len(text), text)
    )[:_LINES]:
        candidates = change.head.mentioning(line[:200])
        paths = (
            [p for p in candidates if p not in change.paths and line in (change.head.text(p) or "")]
            if len(candidates) <= 2 * _RARE
            else []
        )
        reason = Phrase("has a copy of a line that changed", "含有与被修改的行相同的一行")
        yield from (Clue(path, 1 / len(paths), reason, word=line) for path in paths)


def stem_of(path: str) -> str:
    return posixpath.basename(path).partition(".")[0].lower()


def named_files(change: Change) -> Iterator[Clue[str]]:
    """A file whose name is spoken of in the changed lines or in the change's own messages."""
    written = [line for file in change.written for line in [*file.added.values(), *file.removed.values()]][:2000]
    spoken = dict.fromkeys(terms(" ".join(words_in(written))), 0.5) | dict.fromkeys(terms(change.messages), 1.0)
    names = {path: terms(stem_of(path)) for path in change.head.files if not is_test(path)}
    spread = Counter(term for parts in names.values() for term in set(parts))
    for path, parts in names.items():
        if said := sum(spoken.get(term, 0) / math.sqrt(spread[term]) for term in parts):
            whole = (
                Phrase("is named in the change", "改动中提到了它的名字")
                if all(term in spoken for term in parts)
                else None
            )
            yield Clue(path, said / len(parts), whole)


def same_folders(change: Change) -> Iterator[Clue[str]]:
    for folder in {posixpath.dirname(file.path) for file in change.written}:
        paths = change.head.folders.get(folder, [])
        yield from (Clue(path, min(1, 5 / len(paths))) for path in paths)
