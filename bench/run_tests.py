"""How often running the tests proves a break: on commits without their test edits, and on the same commits whole.

VIRTUAL_ENV=ENV_WITH_PYTEST python bench/run_tests.py CLONES [--repo OWNER/NAME]
"""

import statistics
import sys
import time

from quality.changes import CHANGE, read_cases, stage
from quality.clones import home_of
from quality.figures import clones_parser

from kb.types import silent
from reviewer.assistant import Assistant
from reviewer.options import Options
from reviewer.proving.causes import CHECK
from reviewer.proving.prove import prove


def main() -> int:
    parser = clones_parser(__doc__)
    parser.add_argument("--repo", default="pallets/click")
    parser.add_argument("--only", default="", metavar="COMMIT", help="the start of one commit's id")
    given = parser.parse_args()
    chosen = [case for case in read_cases() if case.label.startswith(f"failing-tests {given.repo} {given.only}")]
    if not chosen:
        parser.error("no failing-tests case matches")
    proved, seconds = {"partial": 0, "whole": 0}, []
    with given.clones.throwaway(given.repo) as repo:
        for case in chosen:
            for kind, staged in {"partial": case, "whole": case.model_copy(update={"keep": []})}.items():
                stage(repo, staged)
                with Assistant(repo, Options(home=home_of(repo))) as assistant:
                    commits = assistant.reviews.find(CHANGE)
                    review, started = assistant.reviews.review(commits), time.perf_counter()
                    review = prove(assistant.reviews.change(commits), review, "benchmark", silent)
                seconds.append(time.perf_counter() - started)
                found = [finding for finding in review.findings if finding.check == CHECK]
                proved[kind] += any(finding.verdict == "breaks" for finding in found)
                notes = [f"{f.verdict}: {f.title.en}" for f in found] + [gap.reason.en for gap in review.unchecked]
                print(case.commit[:10], kind, review.coverage.en, *notes, sep="\n    ", flush=True)
    print(f"Proved {proved['partial']} of {len(chosen)}, and {proved['whole']} of the same commits whole")
    print(f"Median {statistics.median(seconds):.1f} s a proof")
    return int(proved["partial"] < 0.8 * len(chosen) or proved["whole"] > 0)


if __name__ == "__main__":
    sys.exit(main())
