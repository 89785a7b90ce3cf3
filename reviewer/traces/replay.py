"""Answering again on a trace's commits, with its recorded replies. It stores nothing and changes nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from indexer.checkout import Checkout
from indexer.git.drafts import apply_patch
from indexer.git.repository import GitError, Repository
from kb.errors import BadInput, Unavailable
from kb.tracing.trace import Facts, Trace
from kb.types import Progress, Public
from reviewer.change_names import Commits, find_commits
from reviewer.conversations import Exchange
from reviewer.extras import Extras
from reviewer.library import Library
from reviewer.options import Options
from reviewer.traces.difference import Difference, first_difference
from reviewer.traces.run import Run
from reviewer.traces.stand_ins import RecordedReviews, Rehearsal, pin
from reviewer.waivers import Waivers


class Replay(Public):
    trace: Trace
    difference: Difference | None  # the first
    remarks: list[str]  # how the replay's conditions were not the original's


def replay(trace: Trace, folder: Path, options: Options, progress: Progress, current_index: bool = False) -> Replay:
    """Today's code, thresholds, prompts and documents apply, so a replay also shows what a change to them does."""
    if not folder.is_dir():
        raise BadInput(f"The repository is no longer at {folder}; name it with --repo.")
    checkout, asked = Checkout(folder, options.home), trace.steps[0].facts
    earlier = list(_earlier(checkout, trace))
    _restore_drafts(checkout, trace, earlier)
    options = options.model_copy(update={"llm_model": asked["model"]})
    remarks = ["Its test run, scanner reports and coverage were not replayed."] if asked.get("further_evidence") else []
    with ExitStack() as stack:
        library = _library(checkout, trace, options, progress, stack, remarks, current_index)
        reviews = RecordedReviews(checkout, options, progress, trace)
        work = Rehearsal(library, reviews, options, progress, trace.owner, earlier=earlier, recorded=trace)
        work.conversation, work.attended = trace.conversation or "", trace.inputs.get("attended", True)
        run = Run(trace.kind, trace.owner, trace.conversation)
        run.recording.id = trace.id
        # A failure is a result too, and the new trace has it.
        with suppress(Exception), run.timed({name: asked[name] for name in asked if name != "error"}):
            _perform(work, run, trace)
    again = run.trace(trace.repository)
    return Replay(trace=again, difference=first_difference(trace, again), remarks=remarks)


def _perform(work: Rehearsal, run: Run, trace: Trace) -> None:
    asked, change = trace.steps[0].facts, trace.inputs["change"]
    with run.recording.active():
        if trace.kind == "review":
            run.result = work.review(change, True, Extras(fixes=asked["fixes"]))
            return
        pieces = work.answer(asked["question"], change)
        try:
            while True:
                next(pieces)
        except StopIteration as end:
            run.result = end.value


def _earlier(checkout: Checkout, trace: Trace) -> Iterator[Exchange]:
    if trace.repository not in checkout.records.list_addresses():
        raise BadInput(f"The trace is of {trace.repository}, and this repository is {checkout.repository.identity}.")
    stored = checkout.records.conversations
    for answer in trace.inputs.get("earlier", []):
        turn = next((turn for turn in stored.turns(stored.holding(answer) or "") if turn.id == answer), None)
        if not turn:
            raise BadInput(f"The earlier answer {answer} has been deleted, so this one cannot be replayed.")
        yield Exchange(turn, Waivers(checkout))


def _restore_drafts(checkout: Checkout, trace: Trace, earlier: list[Exchange]) -> None:
    """The commit of a patch or of uncommitted work goes with its process, but the same content gives the same id."""
    git = checkout.repository
    changes = [(kept["name"], Commits(**kept["commits"])) for kept in _changes(trace)]
    if not changes and earlier and (state := earlier[-1].state).commits:
        changes.append((state.change, state.commits))
    for name, commits in changes:
        if _are_gone(git, commits):
            with suppress(BadInput):
                find_commits(checkout, name)
            with suppress(GitError):
                apply_patch(git, name.encode(errors="replace"), commits.base)
        if _are_gone(git, commits):
            raise BadInput(
                f"The commits of {commits.label} are gone, so it cannot be replayed: uncommitted work has since "
                "changed, a patch was too long or held a secret, or git has pruned them."
            )


def _are_gone(git: Repository, commits: Commits) -> bool:
    return not (git.commit_id(commits.base) and git.commit_id(commits.head))


def _changes(trace: Trace) -> list[Facts]:
    return [kept for key, kept in trace.inputs.items() if key.startswith("change ")]


def _library(
    checkout: Checkout,
    trace: Trace,
    options: Options,
    progress: Progress,
    stack: ExitStack,
    remarks: list[str],
    current_index: bool,
) -> Library:
    """An index follows the work tree, so an older commit gets a scratch index of its own."""
    now = checkout.work_tree.commit()
    then = trace.inputs.get("work tree") or now
    is_pinned = then != now and not current_index and bool(checkout.repository.commit_id(then))
    if is_pinned:
        pin(checkout, then, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="knockon-"))))
        options = options.model_copy(update={"chroma_url": ""})
    elif then != now:
        remarks.append(f"The original read the work tree at {then[:7]}, and the replay read it as it is now.")
    library = Library(checkout, options, progress)
    stack.callback(library.close)
    if is_pinned and trace.facts_of("search"):
        with suppress(Unavailable):  # the search says so
            library.complete()
    return library
