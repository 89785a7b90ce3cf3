"""Checking the lines that a patch writes.

A review keeps quiet about a new line that it cannot be sure of. A patch gets no such benefit of the doubt.
"""

from collections.abc import Collection

from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.checks.defects import defect_at, names_on
from reviewer.checks.syntax_errors import syntax_errors
from reviewer.findings import Finding
from reviewer.fixes.rewrites import NoPatch


def check_soundness(patch: Change) -> None:
    """`patch` goes from the change's head to the patched commit. Raises `NoPatch`."""
    for result in syntax_errors(patch):
        # A file that the grammar already misread is no worse for the patch.
        if isinstance(result, Finding) or not ((was := patch.before.file(result.path)) and was.root.has_error):
            raise NoPatch("the patched code does not parse", "打上补丁后的代码无法解析")
    for file in patch.files:
        old, new = patch.parsed(file)
        if old and new:
            known = set(_defects(patch.before, old, {n for h in file.hunks for n in h.old or [h.old.start]}))
            for defect in _defects(patch.after, new, {n for h in file.hunks for n in h.new or [h.new.start]}):
                if defect not in known:
                    raise NoPatch(
                        f"in the patched {file.path}, {defect.en}", f"打上补丁后的 {file.path} 中，{defect.zh}"
                    )


def _defects(resolver: Resolver, file: SourceFile, lines: Collection[int]) -> list[Phrase]:
    return [d.problem for node in names_on(file, lines) if (d := defect_at(resolver, file, node))]
