"""Coverage reports, Cobertura or LCOV, read into the lines that ran in each of a repository's files."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import ParseError

from indexer.git.snapshot import Snapshot
from kb.errors import BadInput
from kb.text import MAX_REPORT_BYTES, decode

_UNKNOWN = "The coverage report is neither Cobertura XML nor LCOV."
_LCOV_LINE = re.compile(r"DA:(\d{1,9}),(-?\d[\d.e+]{0,30})(?:,(\S*))?")
_LCOV_FUNCTION = re.compile(r"FN:(\d{1,9}),(?:\d+,)?(.+)")
_INSTALLED = re.compile(r".*/(site-packages|dist-packages|node_modules)/")


@dataclass
class FileCoverage:
    ran: dict[int, bool] = field(default_factory=dict)  # only the lines that can run
    by_test: dict[str, set[int]] = field(default_factory=dict)
    checksums: dict[int, str] = field(default_factory=dict)
    functions: set[tuple[str, int]] = field(default_factory=set)

    def record(self, line: int, ran: bool, test: str = "") -> None:
        if line > 0:
            self.ran[line] = ran or self.ran.get(line, False)
            if ran and test:
                self.by_test.setdefault(test, set()).add(line)


def read_coverage(report: bytes, snapshot: Snapshot) -> dict[str, FileCoverage]:
    """By the repository's paths. Files that it does not have are left out."""
    if len(report) > MAX_REPORT_BYTES:
        raise BadInput(f"The coverage report is larger than the limit of {MAX_REPORT_BYTES // 1_000_000} MB.")
    text = decode(report).strip()
    files, roots = _cobertura(text) if text.startswith("<") else (_lcov(text), [])
    if not files:
        raise BadInput("The coverage report lists no files.")
    return {path: files[name] for path, name in _matched(list(files), roots, snapshot).items()}


def _cobertura(text: str) -> tuple[dict[str, FileCoverage], list[str]]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(text)
    except DefusedXmlException as error:
        raise BadInput("The coverage report declares XML entities, which are not read.") from error
    except ParseError as error:
        raise BadInput(f"The coverage report is not well-formed XML: {error}.") from error
    if root.tag != "coverage" or root.find("project") is not None:  # Clover has the same root
        raise BadInput(_UNKNOWN)
    files: dict[str, FileCoverage] = defaultdict(FileCoverage)
    for entry in root.iter("class"):
        file = files[_slashed(entry.get("filename", ""))]
        for line in entry.iterfind("lines/line"):
            try:
                file.record(int(line.get("number", "")), float(line.get("hits", "")) > 0)
            except ValueError as error:
                raise BadInput("The coverage report has a line without a valid number and hit count.") from error
    return files, [_slashed(source.text) for source in root.iterfind("sources/source") if source.text]


def _lcov(text: str) -> dict[str, FileCoverage]:
    if not re.search(r"^[ \t]*SF:", text, re.M):
        raise BadInput(_UNKNOWN)
    files: dict[str, FileCoverage] = defaultdict(FileCoverage)
    file, test = None, ""
    for number, row in enumerate(map(str.strip, text.split("\n")), 1):
        if row.startswith("TN:"):
            test = row[3:].strip()
        elif row.startswith("SF:"):
            file = files[_slashed(row[3:])]
        elif row == "end_of_record":
            file = None
        elif row.startswith("DA:"):
            if not file or not (found := _LCOV_LINE.fullmatch(row)):
                raise BadInput(f"Line {number} of the coverage report is not valid LCOV.")
            file.record(int(found[1]), found[2][0] != "-" and bool(found[2].strip("0.")), test)
            if found[3]:
                file.checksums[int(found[1])] = found[3]
        elif file and (found := _LCOV_FUNCTION.fullmatch(row)):
            file.functions.add((found[2], int(found[1])))
    if file:
        raise BadInput("The coverage report is cut short: its last file has no end_of_record.")
    return files


def _slashed(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))


def _matched(names: list[str], roots: list[str], snapshot: Snapshot) -> dict[str, str]:
    """Each path's name in the report. The report was made in some other folder, which most of its names agree on."""
    by_name = defaultdict(list)
    for path in snapshot.files:
        by_name[posixpath.basename(path).lower()].append(path)
    readings = {name: list(_readings(name, roots, by_name[posixpath.basename(name).lower()])) for name in names}
    votes = Counter(folder for found in readings.values() for folder in {folder for folder, _ in found})
    most = max(votes.values(), default=0)
    claims = []
    for name, found in readings.items():
        ranked = sorted(((votes[folder], -len(folder[1]), -len(folder[0])), path) for folder, path in set(found))
        if ranked and len({path for rank, path in ranked if rank == ranked[-1][0]}) == 1:
            rank, path = ranked[-1]
            if "/" in path or rank[0] == most:  # a bare file name under some other folder is another file
                claims.append((rank, path, name))
    return {path: name for _, path, name in sorted(claims)}


def _readings(name: str, roots: list[str], paths: list[str]) -> Iterator[tuple[tuple[str, str], str]]:
    """The paths that a name may mean, each with the folders that the report, and the repository, put before it."""
    installed = _INSTALLED.match(name)
    spellings = [name[installed.end() :]] if installed else [_slashed(posixpath.join(r, name)) for r in roots] or [name]
    found = []
    for spelling in spellings:
        fold = str.lower if re.match(r"[A-Za-z]:/", spelling) else str
        ends = [path for path in paths if fold(f"/{spelling}").endswith(fold(f"/{path}"))]
        found += [((spelling[: -len(path)], ""), path) for path in ends if not installed or path == spelling]
    yield from found
    tail = spellings[0] if installed else name
    if not found or not (roots or tail.startswith("/")):  # made in a subfolder, or from an installed copy
        longer = [path for path in paths if f"/{path}".endswith(f"/{tail}")]
        yield from ((("", path[: -len(tail)]), path) for path in longer if len(longer) == 1 or found)
