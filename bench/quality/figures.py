"""The options that the quality scripts share, and the table that they print."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from statistics import fmean

from quality.clones import Clones

Scores = dict[str, float]  # of one case, by the figure that each counts towards


def clones_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=lambda folder: Clones(Path(folder)), help="a folder of clones named OWNER+NAME")
    return parser


def scoring_parser(description: str | None, label: str) -> argparse.ArgumentParser:
    parser = clones_parser(description)
    parser.add_argument("--only", default="", metavar="PATTERN", help=f"a regular expression to find in '{label}'")
    parser.add_argument("--jobs", type=int, default=1, help="how many repositories to work on at once")
    parser.add_argument("--verbose", action="store_true", help="print the scores of each case")
    return parser


def shown(label: str, scores: Scores) -> str:
    return "  ".join([label, *(f"{figure}={value:.3g}" for figure, value in scores.items())])


def print_means[Group](measure: Callable[[Group], Iterable[Scores]], groups: list[Group], jobs: int) -> None:
    if not groups:
        raise SystemExit("No case matches --only.")
    values = defaultdict(list)
    with ThreadPoolExecutor(jobs) as pool:
        for scores in chain.from_iterable(pool.map(lambda group: list(measure(group)), groups)):
            for figure, value in scores.items():
                values[figure].append(value)
    for figure, each in sorted(values.items()):
        print(f"{figure:<32}{fmean(each):8.3f}  of {len(each)}")
