"""A change, with everything about it that more than one check needs, each worked out once."""

import os
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

from indexer.checkout import Checkout
from indexer.files import is_changelog, is_document, is_test
from indexer.git.diff import FileChange, compare
from indexer.git.history import Blame, Commit, blame, commits_between, read_commits, recent_commits
from indexer.git.repository import GitError
from indexer.provenance import Provenance
from indexer.syntax.embedded import is_component
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile, cite_text
from indexer.syntax.symbols import Definition
from indexer.syntax.uses import Use, uses_of
from kb.phrase import Phrase
from kb.types import Citation
from reviewer import roles
from reviewer.change_names import Commits
from reviewer.edits import Edit, edits_in
from reviewer.forge.request import Anchor
from reviewer.masking import ReviewMasker
from reviewer.options import Options
from reviewer.reach import Reach, Reached
from reviewer.tokens import code_tokens, find_candidate_lines, spelling, words_in

_HISTORY = 400  # the latest commits to any of the changed files
_RECENT = 150
_OWN_COMMITS = 20
_EDITS_FOLLOWED = 30
_FILES_FOR_USES = 40  # for rankings and doubts; proofs look everywhere


class Change:
    def __init__(self, checkout: Checkout, commits: Commits, options: Options) -> None:
        self.checkout, self.commits, self.options = checkout, commits, options
        self.files = compare(checkout.repository, checkout.blobs, commits.base, commits.head)
        self.base, self.head = checkout.snapshot(commits.base), checkout.snapshot(commits.head)
        self.before, self.after = Resolver(self.base), Resolver(self.head)
        self.paths = {path for file in self.files for path in (file.old_path, file.new_path) if path}
        self.reach = Reach(self.uses)
        self.masker = ReviewMasker(self.base, self.head, self.paths)
        self._by_path = {file.new_path: file for file in self.files}
        self._by_old_path = {file.old_path: file for file in self.files}
        self._uses: dict[tuple[Definition, int], list[Use]] = {}

    def parsed(self, file: FileChange) -> tuple[SourceFile | None, SourceFile | None]:
        if file.unread or file.provenance is Provenance.INSTALLED or is_component(file.path):
            return None, None  # a component's markup may define and use names, so its script is only searched for uses
        old, new = self.before.file(file.old_path or ""), self.after.file(file.new_path or "")
        return (None, None) if not new and self.after.get_language(file.new_path or "") else (old, new)

    @cached_property
    def written(self) -> list[FileChange]:
        """The files with changed lines that a person wrote."""
        return [file for file in self.files if file.hunks and file.is_handwritten]

    @cached_property
    def source_files(self) -> list[FileChange]:
        """Of those, the ones that are neither tests nor documents."""
        return [file for file in self.written if not is_test(file.path) and not is_document(file.path)]

    @cached_property
    def lost_tokens(self) -> Counter[str]:
        """What the source loses and gains nowhere else, so that what only moves does not count."""
        return self._tokens[0] - self._tokens[1]

    @cached_property
    def gained_tokens(self) -> Counter[str]:
        return self._tokens[1] - self._tokens[0]

    @cached_property
    def _tokens(self) -> tuple[Counter[str], Counter[str]]:
        removed = code_tokens(line for file in self.source_files for line in file.removed.values())
        return removed, code_tokens(line for file in self.source_files for line in file.added.values())

    @cached_property
    def edits(self) -> list[Edit]:
        return [edit for file in self.files for edit in edits_in(file, *self.parsed(file))]

    @cached_property
    def renamed_edits(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.is_renamed]

    @cached_property
    def renamed_names(self) -> set[str]:
        """The names that the renamed definitions had before."""
        return {edit.old.name for edit in self.renamed_edits if edit.old}

    def get_edits_in(self, file: FileChange) -> list[Edit]:
        return self._edits_by_path.get(file.path, [])

    @cached_property
    def _edits_by_path(self) -> dict[str, list[Edit]]:
        edits = defaultdict(list)
        for edit in self.edits:
            edits[edit.file.path].append(edit)
        return dict(edits)

    @cached_property
    def source_edits(self) -> list[Edit]:
        written = {file.path for file in self.written}
        return [
            edit
            for edit in self.edits
            if edit.file.path in written and not is_test(edit.file.path) and not edit.definition.serves_tests
        ]

    @cached_property
    def weightiest_edits(self) -> list[Edit]:
        """Those that the rankings follow. A huge change has too many to follow all."""
        return sorted(self.source_edits, key=lambda edit: -edit.weight)[:_EDITS_FOLLOWED]

    @cached_property
    def reached(self) -> list[Reached]:
        edits = self.weightiest_edits
        origins = {edit.old: edit.weight for edit in edits if edit.old and edit.is_renamed}
        return self.reach.spread(origins | {edit.definition: edit.weight for edit in edits})

    @cached_property
    def messages(self) -> str:
        """What the change says of itself: its request's aim, and the subjects of its commits."""
        commits = commits_between(self.checkout.repository, self.commits.base, self.commits.head, _OWN_COMMITS)
        aim = [self.commits.request.aim] if self.commits.request else []
        return "\n".join([*aim, *(commit.subject for commit in commits if not commit.is_draft)])

    @cached_property
    def recent(self) -> list[Commit]:
        """The base's latest commits, to any file."""
        return recent_commits(self.checkout.repository, self.commits.base, _RECENT)

    @cached_property
    def added_words(self) -> set[str]:
        return words_in(line for file in self.written if not is_document(file.path) for line in file.added.values())

    def touches(self, path: str, line: int, end_line: int | None = None) -> bool:
        """Whether the change wrote any of these lines of the head."""
        file = self._by_path.get(path)
        return file is not None and any(number in file.added for number in range(line, (end_line or line) + 1))

    def anchor(self, citations: list[Citation]) -> Anchor | None:
        """The first cited line that the change adds or, failing that, removes."""
        anchors = []
        for citation in citations:
            removed = citation.commit == self.commits.base
            file = (self._by_old_path if removed else self._by_path).get(citation.path)
            is_in_diff = removed or citation.commit in (None, self.commits.head)
            if file and citation.start_line and not citation.team and is_in_diff:
                anchors += [
                    Anchor(path=file.path, old_path=file.old_path or file.path, line=line, removed=removed)
                    for line in range(citation.start_line, (citation.end_line or citation.start_line) + 1)
                    if line in (file.removed if removed else file.added)
                ]
        return min(anchors, key=lambda anchor: anchor.removed, default=None)

    def spelled(self, name: str, in_base: bool = False) -> list[tuple[str, int]]:
        """Each line, in any kind of file that a person wrote, that spells a name whole."""
        snapshot, pattern = self.base if in_base else self.head, spelling(name)
        return [
            (path, number)
            for path in snapshot.mentioning(name)
            if snapshot.is_handwritten(path)
            for number, line in find_candidate_lines(snapshot.text(path) or "", name)
            if name in line and pattern.search(line)
        ]

    def uses(self, definition: Definition, files: int = _FILES_FOR_USES) -> list[Use]:
        """The uses of a definition, on whichever side of the change it is from."""
        if (definition, files) not in self._uses:
            side = self.after if self.after.file(definition.file.path) is definition.file else self.before
            self._uses[definition, files] = uses_of(side, definition, files)
        return self._uses[definition, files]

    def start_reading_history(self) -> None:
        """Git works through the history on the other cores while the code is parsed on this one."""
        _ = self._history_jobs

    @cached_property
    def _history_jobs(self) -> tuple[Future[list[Commit]], dict[str, Future[dict[int, Blame] | None]]]:
        git, base = self.checkout.repository, self.commits.base

        def trace(file: FileChange) -> dict[int, Blame] | None:
            spans = [hunk.old or range(max(1, hunk.old.start - 1), hunk.old.start) for hunk in file.hunks]
            try:
                return blame(git, base, file.old_path or "", spans)
            except GitError:
                return None

        files = [file for file in self.written if file.old_lines and not is_changelog(file.path)]
        paths = [file.old_path or "" for file in files]
        pool = ThreadPoolExecutor(os.cpu_count())
        log = pool.submit(lambda: recent_commits(git, base, _HISTORY, paths) if paths else [])
        blames = {file.old_path or "": pool.submit(trace, file) for file in files}
        pool.shutdown(wait=False)
        return log, blames

    @property
    def history(self) -> list[Commit]:
        """The base's latest commits to the changed files, newest first."""
        return self._history_jobs[0].result()

    def get_commits_to(self, path: str | None) -> list[Commit]:
        """Return the commits of `history` that touched `path`, newest first."""
        return self._history_by_path.get(path or "", [])

    @cached_property
    def _history_by_path(self) -> dict[str, list[Commit]]:
        commits = defaultdict(list)
        for commit in self.history:
            for path in commit.files:
                commits[path].append(commit)
        return dict(commits)

    @cached_property
    def blame(self) -> dict[str, dict[int, Blame] | None]:
        """By old path, where each removed line came from, or the line above an insertion. None if git cannot say."""
        return {path: job.result() for path, job in self._history_jobs[1].items()}

    @cached_property
    def blamed_commits(self) -> dict[str, Commit]:
        ids = {origin.commit for lines in self.blame.values() for origin in (lines or {}).values()}
        return {commit.id: commit for commit in read_commits(self.checkout.repository, sorted(ids))}

    def cite_old(self, path: str, line: int, role: Phrase, end_line: int | None = None) -> Citation:
        citation = cite_text(path, self.base.text(path) or "", line, end_line)
        return citation.model_copy(update={"commit": self.commits.base, "role": role})

    def cite_new(self, path: str, line: int, role: Phrase, end_line: int | None = None) -> Citation:
        return cite_text(path, self.head.text(path) or "", line, end_line).model_copy(update={"role": role})

    def cite_first_line(self, file: FileChange) -> Citation:
        if file.added:
            return self.cite_new(file.path, min(file.added), roles.CHANGED)
        return self.cite_old(file.old_path or "", min(file.removed), roles.REMOVED)
