"""A function that still fits its calls but behaves differently, and a caller that counts on the old way."""

from collections.abc import Iterator

from indexer.files import is_test
from indexer.syntax.calls import passed_parameters
from indexer.syntax.signatures import arguments_of
from indexer.syntax.symbols import Definition, line_of
from indexer.syntax.uses import Use
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.shifts import Call, Shift, find_ignored_exceptions, shifts_in
from reviewer.edits import subject_of
from reviewer.findings import Finding, fingerprint

_CALLERS_CITED = 5


def changed_behaviour(change: Change) -> Iterator[Finding]:
    ignored_exceptions = find_ignored_exceptions(change)
    for edit in change.source_edits:
        old, new = edit.old, edit.new
        if (
            not old
            or not new
            or edit.is_renamed
            or (old.overloads > 1 and edit.is_reshaped)
            or new.kind != "function"
            or old.kind != "function"
        ):
            continue
        shifts = shifts_in(change, edit, old, new, ignored_exceptions)
        calls = _untouched_calls(change, new) if shifts else []
        for shift in shifts:
            if relying := [call.use for call in calls if shift.relies(call)]:
                yield _finding(change, old, new, shift, relying)
                break


def _untouched_calls(change: Change, function: Definition) -> list[Call]:
    """The calls that the author left as they were, outside the tests."""
    calls = []
    for use in change.uses(function):
        node = change.after.call_of(use.file, use.node)
        if (
            node
            and use.sure
            and not is_test(use.file.path)
            and not change.touches(use.file.path, line_of(node), node.end_point[0] + 1)
        ):
            arguments = arguments_of(use.file, node)
            parameters = passed_parameters(change.after, use.file, use.node, function) or ()
            calls.append(Call(use, node, arguments, frozenset(p.name for p in parameters[: arguments.positional])))
    return calls


def _finding(change: Change, old: Definition, new: Definition, shift: Shift, callers: list[Use]) -> Finding:
    first, others = callers[0], len(callers) - 1
    caller = verbatim(f"`{first.user.qualified}`" if first.user else f"{first.file.path}:{first.line}")
    caller += Phrase(f" and {others} more", f" 等 {others + 1} 处") if others else verbatim("")
    before = (
        [change.cite_old(old.file.path, shift.old_line, roles.WAS if shift.new_line else roles.REMOVED)]
        if shift.old_line
        else []
    )
    after = [change.cite_new(new.file.path, shift.new_line, roles.CHANGED)] if shift.new_line else []
    return Finding(
        check="behaviour",
        verdict="may-break",
        title=verbatim(f"`{new.qualified}` ")
        + shift.what
        + Phrase("; not adjusted: ", "；未随之修改的调用方：")
        + caller,
        why=shift.doubt,
        fix=Phrase(
            "Check each caller against the new behaviour, or keep the old one.",
            "请逐一确认调用方能适应新行为，否则保留原有行为。",
        ),
        citations=[
            *before,
            *after,
            *(change.cite_new(use.file.path, use.line, roles.CALLER) for use in callers[:_CALLERS_CITED]),
        ],
        subject=subject_of(new),
        fingerprint=fingerprint("behaviour", new.key, shift.kind),
    )
