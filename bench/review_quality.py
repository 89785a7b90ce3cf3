"""Score `knockon review` on changes made from real commits."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quality.changes import CHANGE, Case, oldest_first, read_cases, stage
from quality.clones import Clones, home_of
from quality.figures import Scores, print_means, scoring_parser, shown

Review = dict[str, Any]

# The benchmark's own idea of a test, so that the product cannot move its score by changing its mind.
TEST_FOLDERS = {"test", "tests", "testing", "__tests__", "testdata", "regress"}
TEST_ENDINGS = ("_test.go", "Test.java", ".test.ts", ".test.tsx", ".spec.ts", ".spec.tsx")
MOST_LINES_CITED = 15
MOST_COMMITS_CITED = 3
# A crash finds nothing, and must not pass for rightful silence.
CRASHED: Review = {"affected": [], "tests": [], "findings": [{"verdict": "breaks", "citations": []}]}


def is_test(path: str) -> bool:
    return path.endswith(TEST_ENDINGS) or not TEST_FOLDERS.isdisjoint(path.split("/")[:-1])


def citations(review: Review, *verdicts: str) -> list[dict[str, Any]]:
    return [cited for found in review["findings"] if found["verdict"] in verdicts for cited in found["citations"]]


def in_first_five(review: Review, wanted: set[str], changed: set[str]) -> bool:
    tests_count = any(map(is_test, wanted))
    paths = dict.fromkeys(place["path"] for place in review["affected"])
    ranked = [path for path in paths if path not in changed and (tests_count or not is_test(path))]
    return not wanted.isdisjoint(ranked[:5])


def cites_a_use(cited: dict[str, Any], case: Case) -> bool:
    if cited.get("path") != case.omit:
        return False
    lines = range(cited.get("start_line") or 0, (cited.get("end_line") or 0) + 1)
    return len(lines) <= MOST_LINES_CITED and any(
        use.line in lines and use.symbol in cited["quote"] for use in case.uses
    )


def plain_test(path: str, name: str) -> tuple[str, str]:
    """Without its class and its parameters."""
    return path, name.partition("[")[0].replace("::", ".").rpartition(".")[2]


def score(case: Case, review: Review, changed: set[str]) -> Scores:
    match case.kind:
        case "complete":
            count = Counter(finding["verdict"] for finding in review["findings"])
            return {"false-alarms": count["breaks"] > 0, "warnings": count["may-break"], "notes": count["note"]}
        case "undone-fix":
            cited = citations(review, "breaks", "may-break")
            commits = {each["commit"][:7] for each in cited if each["kind"] == "commit"}
            return {"caught": len(commits) <= MOST_COMMITS_CITED and str(case.fix)[:7] in commits}
        case "failing-tests":
            failing = {plain_test(*test.split("::", 1)) for test in case.tests}
            found = failing & {plain_test(test["path"], test["name"]) for test in review["tests"][:10]}
            return {"hit@10": bool(found), "recall@10": len(found) / min(len(failing), 10)}
    scores: Scores = {"hit@5": in_first_five(review, {case.omit} if case.omit else set(case.files), changed)}
    if case.kind == "stale-use":
        scores["caught"] = any(cites_a_use(cited, case) for cited in citations(review, "breaks"))
    return scores


def reviewed(repository: Path, case: Case) -> Review:
    command = ["knockon", "review", CHANGE, "--format", "json"]
    env = os.environ | {"KNOCKON_HOME": str(home_of(repository))}
    try:
        done = subprocess.run(command, cwd=repository, env=env, capture_output=True, timeout=900, check=True)
        return dict(json.loads(done.stdout))
    except (subprocess.SubprocessError, ValueError) as error:
        print(case.label, error, getattr(error, "stderr", ""), file=sys.stderr)
        return CRASHED


def measure(clones: Clones, cases: list[Case], verbose: bool) -> Iterator[Scores]:
    """The cases of one repository."""
    with clones.throwaway(cases[0].repo) as repository:
        for case in oldest_first(repository, cases):
            changed, started = stage(repository, case), time.perf_counter()
            review = reviewed(repository, case)
            scores = {f"{case.kind}.{figure}": value for figure, value in score(case, review, changed).items()}
            scores |= {"crashed": review is CRASHED, "seconds": time.perf_counter() - started}
            if verbose:
                print(shown(case.label, scores), flush=True)
            yield scores


def main() -> None:
    given = scoring_parser(__doc__, "KIND OWNER/NAME COMMIT").parse_args()
    cases = [case for case in read_cases() if re.search(given.only, case.label)]
    names = [name for name, _ in Counter(case.repo for case in cases).most_common()]
    for name in names:
        given.clones.path(name)  # a missing clone is better met now than in half an hour
    groups = [[case for case in cases if case.repo == name] for name in names]
    print_means(lambda group: measure(given.clones, group, given.verbose), groups, given.jobs)


if __name__ == "__main__":
    main()
