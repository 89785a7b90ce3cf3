"""What another scanner found, cut down to what the change introduces."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from kb.phrase import Phrase, verbatim
from kb.secrets import MASK, mask
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Finding, Unchecked, fingerprint
from reviewer.rules.matching import unformatted
from reviewer.rules.sarif import Result, Run, read_sarif

_SHORT_REGION = 5  # lines. A longer one, such as a function, is new only if its first line is
_CITED = 50
_MESSAGE_CHARACTERS = 200
_ELSEWHERE = Phrase("none of its results names a file of this repository", "其中的结果都不对应此仓库的文件")
_STALE = Phrase("it names lines that the head lacks, so scan the head again", "其中的行号超出了文件范围，请重新扫描")


def scanner_results(change: Change, report: bytes, name: str = "the SARIF report") -> Iterable[Finding | Unchecked]:
    runs = read_sarif(report, name)
    if not runs:
        return [Unchecked(path=name, reason=Phrase("it holds no scan", "其中没有任何扫描"), fatal=True)]
    written = _written_lines(change)
    groups: dict[tuple[str, str], list[tuple[Run, Result, Citation]]] = defaultdict(list)
    gaps: list[Unchecked] = []
    for run in runs:
        paths = _repository_paths(change, run)
        gaps += _gaps(change, run, paths, name)
        for result in run.results or ():
            path = paths.get(run.path_of(result.place.artifact_location))
            if not result.is_open or path is None or path not in written:
                continue
            if (result.place.region.start_line or 1) > len(change.head.lines(path)):
                gaps.append(Unchecked(path=name, reason=_STALE, fatal=True))
            elif citation := _if_introduced(change, result, path, written[path]):
                groups[_short(run.tool.driver.name), _short(run.rule_of(result).id)].append((run, result, citation))
    return [*(_finding(tool, rule, found) for (tool, rule), found in groups.items()), *dict.fromkeys(gaps)]


def _written_lines(change: Change) -> dict[str, set[int]]:
    """By file, the added lines that did not merely move or change their indentation."""
    lost = {file.path: Counter(map(unformatted, file.removed.values())) for file in change.files}
    files = [file for file in change.files if file.new_lines]

    def not_among(spare: Counter[str], lines: dict[int, str]) -> dict[int, str]:
        left = {}
        for number, line in lines.items():
            if spare[code := unformatted(line)] > 0:
                spare[code] -= 1
            else:
                left[number] = line
        return left

    new_to_file = {file.path: not_among(lost[file.path], file.added) for file in files}
    anywhere = Counter(code for spare in lost.values() for code in spare.elements())
    return {path: set(not_among(anywhere, lines)) for path, lines in new_to_file.items()}


def _repository_paths(change: Change, run: Run) -> dict[str, str]:
    """The scanner may have run in another folder: its root is the one under which most of its paths exist."""
    places = [r.place for r in run.results or ()]
    places += [location.physical_location for note in run.notifications for location in note.locations]
    given = {path: posixpath.normpath(path) for place in places if (path := run.path_of(place.artifact_location))}
    files, here = change.head.files, f"{change.checkout.repository.root}/"
    roots = Counter(
        path[: at + 1]
        for path in given.values()
        for at, character in enumerate(path)
        if path[0] == character == "/" and path[at + 1 :] in files
    )
    root = here if here in roots else min(roots, key=lambda root: (-roots[root], len(root)), default=here)
    return {path: inner for path, plain in given.items() if (inner := plain.removeprefix(root)) in files}


def _gaps(change: Change, run: Run, paths: dict[str, str], name: str) -> Iterator[Unchecked]:
    tool = _short(run.tool.driver.name)
    if run.failed:
        yield Unchecked(path=name, reason=Phrase(f"{tool} did not finish its scan", f"{tool} 没有完成扫描"), fatal=True)
    if run.results and not paths:
        yield Unchecked(path=name, reason=_ELSEWHERE, fatal=True)
    for note in run.notifications:
        for location in note.locations if note.level in ("error", "warning") else ():
            path = paths.get(run.path_of(location.physical_location.artifact_location), "")
            if path in change.paths:
                reason = Phrase(f"{tool} had trouble scanning it", f"{tool} 扫描它时出了问题")
                yield Unchecked(path=path, reason=reason, fatal=note.level == "error")


def _if_introduced(change: Change, result: Result, path: str, written: set[int]) -> Citation | None:
    region = result.place.region
    start = max(1, region.start_line or 1)
    end = min(max(start, region.end_line or start), len(change.head.lines(path)))
    end = end if end - start < _SHORT_REGION else start
    is_written = not written.isdisjoint(range(start, end + 1))
    if not is_written and result.baseline_state != "new":
        return None
    return change.cite_new(path, start, roles.ADDED if is_written else roles.EVIDENCE, end)


def _finding(tool: str, rule: str, found: list[tuple[Run, Result, Citation]]) -> Finding:
    citations = sorted({citation for *_, citation in found}, key=lambda c: (c.path, c.start_line, c.end_line))
    run, result, _ = next(entry for entry in found if entry[2] == citations[0])
    # A scanner's message may repeat the secret that it found, in a form that masking would miss.
    said = run.rule_of(result).short_description.text if MASK in citations[0].quote else run.message_of(result)
    title = verbatim(": ".join(filter(None, [f"{tool} {rule}".strip(), _short(said)])))
    count = len(citations)
    is_grave = any(run.level_of(result) in ("error", "warning") for run, result, _ in found)
    return Finding(
        check="scanner",
        verdict="may-break" if is_grave else "note",
        title=title + Phrase(f" ({count} places)", f"（{count} 处）") if count > 1 else title,
        why=Phrase(
            f"{tool} reports this of the changed code. It is that scanner's judgement, and was not confirmed.",
            f"{tool} 对改动的代码报告了此问题。这是该扫描器的判断，未经核实。",
        ),
        citations=citations[:_CITED],
        fingerprint=fingerprint("scanner", tool, rule),
    )


def _short(text: str) -> str:
    line = " ".join(mask(text).split())
    return line if len(line) <= _MESSAGE_CHARACTERS else f"{line[:_MESSAGE_CHARACTERS]}…"
