"""Score search, cited answers and refusals on public questions, through `knockon serve`."""

import math
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from quality.clones import Clones, home_of
from quality.figures import Scores, print_means, scoring_parser, shown
from quality.questions import Corpus, Question, read_corpora, staged
from serving import serving

HITS = 10
CITATIONS_READ = 3
SECONDS_TO_BE_READY = 300


def is_source(path: str | None, source: str) -> bool:
    return Path(path or "").match(source)


def ndcg(paths: list[str | None], sources: list[str]) -> float:
    """As semble scores it: each right file gains once, at its first hit."""
    gains = [1 / math.log2(rank + 1) for rank in range(1, HITS + 1)]
    firsts: set[int] = set()
    for source in sources:
        firsts.update([place for place, path in enumerate(paths[:HITS]) if is_source(path, source)][:1])
    return sum(gains[place] for place in firsts) / sum(gains[: len(sources)])


def answers(citation: dict[str, Any], question: Question, repository: Path) -> bool:
    """The quote is from a right file, is really there but for its spacing, and holds the answer."""
    if not any(is_source(citation.get("path"), source) for source in question.sources):
        return False
    file = repository.with_name(question.sources[0]) if question.answer else repository / citation["path"]
    quote = "".join(citation["quote"].split())
    is_there = bool(quote) and quote in "".join(file.read_text("utf-8", "replace").split())
    return is_there and question.answer in citation["quote"]


def post(client: httpx.Client, path: str, **body: object) -> Any:
    return client.post(path, json=body).raise_for_status().json()


def score(client: httpx.Client, question: Question, repository: Path, vectors_down: bool) -> Scores:
    scores: Scores = {}
    if question.sources:
        started = time.perf_counter()
        hits = post(client, "/api/search", query=question.text, limit=HITS)["hits"]
        scores["search-seconds"] = time.perf_counter() - started
        if not question.answer:
            scores["ndcg@10"] = ndcg([hit["path"] for hit in hits], question.sources)
    answer = post(client, "/api/ask", question=question.text)
    if bool(answer["degraded"]) != vectors_down:
        raise SystemExit(f"{question.text!r} was not answered in the mode to be measured: {answer['text']}")
    if not question.sources:
        return {"refused-rightly": answer["refused"]}
    cited = [] if answer["refused"] else answer["citations"][:CITATIONS_READ]
    return scores | {"answered-rightly": any(answers(citation, question, repository) for citation in cited)}


@contextmanager
def indexed(repository: Path, documents: list[Path], vectors_down: bool) -> Iterator[httpx.Client]:
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        settings = {"KNOCKON_HOME": str(home_of(repository))}
        if vectors_down:
            settings["KNOCKON_CHROMA_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for command in [["kb", "add", *map(str, documents)]] * bool(documents) + [["index"]]:
            env = os.environ | settings
            subprocess.run(["knockon", *command], cwd=repository, env=env, stdout=subprocess.DEVNULL, check=True)
        with serving(repository, **settings) as client:
            deadline = time.monotonic() + SECONDS_TO_BE_READY
            while client.get("/readyz").is_error:
                if time.monotonic() > deadline:
                    raise SystemExit(f"The server was not ready in {SECONDS_TO_BE_READY} s.")
                time.sleep(0.2)
            yield client


def measure(clones: Clones, corpus: Corpus, vectors_down: bool, verbose: bool) -> Iterator[Scores]:
    with staged(clones, corpus) as (repository, documents), indexed(repository, documents, vectors_down) as client:
        post(client, "/api/search", query=f"{corpus.questions[0].text} warm-up")  # loads the language's models
        for question in corpus.questions:
            scores = score(client, question, repository, vectors_down)
            if verbose:
                print(shown(f"{corpus.repo or corpus.name}: {question.text}", scores), flush=True)
            yield {f"{corpus.name}.{figure}": value for figure, value in scores.items()}


def main() -> None:
    parser = scoring_parser(__doc__, "code OWNER/NAME' or 'docs-ASKED-WRITTEN")
    parser.add_argument("--vectors-down", action="store_true", help="measure with no vector store to be reached")
    given = parser.parse_args()
    corpora = read_corpora(given.clones, given.only)
    for repo in filter(None, (corpus.repo for corpus in corpora)):
        given.clones.path(repo)  # a missing clone is better met now than in ten minutes
    print_means(lambda corpus: measure(given.clones, corpus, given.vectors_down, given.verbose), corpora, given.jobs)


if __name__ == "__main__":
    main()
