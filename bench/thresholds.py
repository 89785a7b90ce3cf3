"""Calibrate the thresholds that knockon ships, on the public questions and those of bench/questions/ together.

Prints what belongs in retrieval/thresholds.json.
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from quality.clones import Clones, git_text, home_of
from quality.figures import clones_parser
from quality.questions import Corpus, Question, read_corpora, staged

from app.settings import load_settings
from indexer.documents.batch import from_paths
from retrieval import calibration
from reviewer.assistant import Assistant

DESIGN_RECORDS = {
    "django/deps": "0a36e6936047e2785d3d233b0274d15f776bbc0f",
    "tikv/rfcs": "3e815b9c8294352a4d1cba4bfb7d6f1157561e76",
}
NUMBERED_RECORD = re.compile(r"(accepted|final|text)/\d{4}-.*")


def own_questions(name: str) -> list[Question]:
    listed = calibration.read_questions(Path(__file__).with_name("questions") / f"{name}.yaml")
    return [Question(asked.question, asked.sources) for asked in listed]


def design_records(clones: Clones) -> Corpus:
    documents = {
        Path(path).name: clones.read(repo, commit, path).decode()
        for repo, commit in DESIGN_RECORDS.items()
        for path in git_text(clones.path(repo), "ls-tree", "-r", "--name-only", commit).splitlines()
        if NUMBERED_RECORD.fullmatch(path)
    }
    return Corpus("design-records", own_questions("design-records"), documents)


def corpora(clones: Clones, only: str) -> Iterator[Corpus]:
    for corpus in read_corpora(clones, only):
        more = own_questions("flask") if corpus.repo == "pallets/flask" else []
        yield replace(corpus, questions=corpus.questions + more)
    if re.search(only, "design-records"):
        yield design_records(clones)


def samples(clones: Clones, corpus: Corpus) -> list[calibration.Sample]:
    questions = [calibration.Question(question=asked.text, sources=asked.sources) for asked in corpus.questions]
    with (
        staged(clones, corpus) as (repository, documents),
        Assistant(repository, load_settings().model_copy(update={"home": home_of(repository)})) as assistant,
    ):
        if documents:
            assistant.add_documents(from_paths(documents))
        return assistant.samples(questions)


def main() -> None:
    parser = clones_parser(__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="as in answer_quality.py, or design-records")
    given = parser.parse_args()
    found = [sample for corpus in list(corpora(given.clones, given.only)) for sample in samples(given.clones, corpus)]
    results = calibration.calibrate(found)
    for judge, result in results.items():
        print(judge, result, file=sys.stderr)
    print(json.dumps({judge: result.threshold for judge, result in results.items()}, indent=2))


if __name__ == "__main__":
    main()
