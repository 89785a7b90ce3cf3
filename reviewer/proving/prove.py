"""Proving a break by running the top-ranked tests and, if they prove nothing, the rest of their files."""

import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase, counted, joined, verbatim
from kb.secrets import mask
from kb.types import Progress
from reviewer.change import Change
from reviewer.findings import Review, SuggestedTest, Unchecked
from reviewer.proving.causes import findings_for, label
from reviewer.proving.messages import message_of
from reviewer.proving.runners import runner_for
from reviewer.proving.runners.runner import Runner
from reviewer.proving.sandbox import Sandbox
from reviewer.proving.trial import Fate, Trial, is_out_of_memory

_GAP = Phrase("test run: ", "运行测试：")
_NO_RUNNER = Phrase(
    "only pytest, go test, vitest and jest are built in; name another in the setting test_command",
    "内置的只有 pytest、go test、vitest 和 jest；其他命令请写在设置 test_command 中",
)
_DOUBTS = {
    Fate.FLAKY: Phrase("flaky, failing only some of the time", "不稳定，时而失败时而通过"),
    Fate.ALREADY_FAILING: Phrase("already failing on the base", "在改动前就已失败"),
    Fate.CANNOT_RUN: Phrase("could not run", "无法运行"),
}
_WHAT_RAN = Phrase(r"nothing was run|ran [\d,]+ tests? [^;]*|no test could run[^;]*", "没有运行任何代码|在沙箱中[^；]*")


def plan(change: Change, review: Review) -> Phrase:
    """What `prove` would run, for the user to confirm. Raises `BadInput` if that is nothing."""
    options = change.options
    Sandbox(options)
    tests = [test for runner, tests in _batches(change, review).items() if runner for test in tests]
    if options.test_command:
        what = verbatim(f"`{mask(options.test_command)}`")
    elif tests:
        files = ", ".join(dict.fromkeys(test.path for test in tests))
        what = Phrase(
            f"{counted(len(tests), 'test')} in {files} (and, if they pass, the tests beside them)",
            f"{files} 中的 {len(tests)} 个测试（若都通过，再运行同处的其余测试）",
        )
    else:
        raise BadInput(f"There is nothing to run: {_NO_RUNNER.en if review.tests else 'no test bears on this change'}.")
    base, head = review.base[:7], review.head[:7]
    return Phrase(
        f"This runs {what.en} on throwaway copies of {base} and {head}, in a sandbox with no network, home folder or "
        f"environment secrets. Each run may take {options.test_seconds:g} s, {options.test_memory_mb:,} MB of memory "
        f"a process and {options.test_output_mb} MB of output.",
        f"将在 {base} 和 {head} 的临时副本上运行 {what.zh}。沙箱中没有网络、主目录和环境变量里的机密。"
        f"每次运行最多 {options.test_seconds:g} 秒，每个进程 {options.test_memory_mb} MB 内存，"
        f"输出 {options.test_output_mb} MB。",
    )


def prove(
    change: Change, review: Review, who: str, progress: Progress, cancel: threading.Event | None = None
) -> Review:
    """The review with what the tests showed. Raises `BadInput` if there is no sandbox."""
    sandbox, batches = Sandbox(change.options), _batches(change, review)
    if not batches:
        none = Phrase("no test was found that bears on this change", "没有找到与本次改动相关的测试")
        return review.adding(_gap(file.path, none, fatal=True) for file in change.source_files[:1])
    with tempfile.TemporaryDirectory(prefix="knockon-") as cache:
        trial = Trial(change, sandbox, Path(cache), who, progress, cancel or threading.Event())
        gaps = list(_run(trial, batches))
    progress("The tests are done", 1, 1)
    gaps += _doubts(trial)
    if not trial.having(Fate.PASSES, Fate.BROKEN, Fate.NEW_AND_FAILING):
        gaps = [gap.model_copy(update={"fatal": True}) for gap in gaps]
    findings = [
        *findings_for(change, trial.having(Fate.BROKEN), "breaks"),
        *findings_for(change, trial.having(Fate.NEW_AND_FAILING), "may-break"),
    ]
    kept = [gap for gap in review.unchecked if not gap.reason.en.startswith(_GAP.en)]  # not an earlier attempt's
    review = review.model_copy(update={"unchecked": kept, "coverage": _coverage(review.coverage, trial)})
    return review.adding([*findings, *gaps])


def _batches(change: Change, review: Review) -> dict[Runner | None, list[SuggestedTest]]:
    batches: dict[Runner | None, list[SuggestedTest]] = defaultdict(list)
    if change.options.test_command and change.files:
        batches[runner_for(change, "")] = []
    for test in review.tests:
        batches[runner_for(change, test.path)].append(test)
    return batches


def _run(trial: Trial, batches: dict[Runner | None, list[SuggestedTest]]) -> Iterator[Unchecked]:
    """Yields the runs that gave no result."""
    unproved = []
    for runner, tests in batches.items():
        paths = list(dict.fromkeys(test.path for test in tests))
        place = next(iter(paths), "test_command")
        if not runner:
            yield _gap(place, _NO_RUNNER)
            continue
        try:
            trial.compare(runner, paths, list(dict.fromkeys(test.name for test in tests)))
            unproved.append((runner, paths, place))
        except Unavailable as error:
            yield _gap(place, error.reason, fatal=True)
    for runner, paths, place in unproved:
        try:
            if not trial.change.options.test_command and not trial.having(Fate.BROKEN):
                trial.compare(runner, paths, [])
        except Unavailable as error:
            yield _gap(place, Phrase("the rest of the tests here: ", "此处的其余测试：") + error.reason, fatal=True)
    settled = {path for path, _ in trial.fates}
    for _, paths, place in unproved:
        if not settled.intersection([*paths, ""]):
            yield _gap(place, Phrase("its tests were skipped, or not collected", "其中的测试被跳过，或未被收集"))


def _doubts(trial: Trial) -> Iterator[Unchecked]:
    """One line for each kind, however many tests it has."""
    for fate, doubt in _DOUBTS.items():
        if results := trial.having(fate):
            first, more = results[0], len(results) - 1
            names = verbatim(label(first)) + Phrase(
                f" and {more:,} more" * bool(more), f" 等 {more + 1} 个" * bool(more)
            )
            reason = joined([doubt, names + verbatim(f" ({message_of(first, 200)})")], ": ", "：")
            reached_limit = fate is Fate.CANNOT_RUN and any(map(is_out_of_memory, results))
            yield _gap(first.path or "test_command", reason, fatal=reached_limit)


def _gap(path: str, reason: Phrase, fatal: bool = False) -> Unchecked:
    return Unchecked(path=path, reason=_GAP + reason, fatal=fatal)


def _coverage(before: Phrase, trial: Trial) -> Phrase:
    ran = sum(bool(result.name) and fate is not Fate.CANNOT_RUN for fate, result in trial.fates.values())
    passed = len(trial.having(Fate.PASSES))
    now = Phrase(
        f"ran {counted(ran, 'test')} in a sandbox, of which {passed:,} passed" if ran else "no test could run",
        f"在沙箱中运行了 {ran} 个测试，其中 {passed} 个通过" if ran else "在沙箱中没有测试能够运行",
    )
    if any(not result.name for result in trial.having(Fate.BROKEN, Fate.NEW_AND_FAILING)):
        now += Phrase(", and the run itself failed", "，且运行本身失败")
    return Phrase(re.sub(_WHAT_RAN.en, now.en, before.en), re.sub(_WHAT_RAN.zh, now.zh, before.zh))
