"""Questions with known answers, read from public clones as `questions.yaml` selects them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from quality.clones import Clones, git

_SELECTION = yaml.safe_load(Path(__file__).with_name("questions.yaml").read_bytes())
_SEMBLE, _XQUAD = _SELECTION["semble"], _SELECTION["xquad"]
_LANGUAGES = ("en-en", "zh-zh", "zh-en")  # asked in, written in


@dataclass(frozen=True)
class Question:
    text: str
    sources: list[str] = field(default_factory=list)  # none if it should be refused
    answer: str = ""  # what a quote must hold


@dataclass(frozen=True)
class Corpus:
    """A folder of a repository, or else team documents, and what is asked of it."""

    name: str
    questions: list[Question]
    documents: dict[str, str] = field(default_factory=dict)
    repo: str | None = None
    commit: str = ""
    root: str = "."


def read_corpora(clones: Clones, only: str = "") -> list[Corpus]:
    code = [_code(clones, repo) for repo in _SEMBLE["repositories"] if re.search(only, f"code {repo}")]
    return code + [_articles(clones, languages) for languages in _LANGUAGES if re.search(only, f"docs-{languages}")]


@contextmanager
def staged(clones: Clones, corpus: Corpus) -> Iterator[tuple[Path, list[Path]]]:
    """A repository of one commit, and the documents, which lie beside it."""
    with clones.throwaway(corpus.repo) as repository:
        if corpus.repo:
            git(repository, "checkout", "--quiet", corpus.commit, "--", corpus.root)
        else:
            (repository / "main.py").write_text("print(1)\n")
            git(repository, "add", "main.py")
        git(repository, "commit", "--quiet", "--message=Import")
        for name, text in corpus.documents.items():
            repository.with_name(name).write_text(text, "utf-8")
        yield repository, [repository.with_name(name) for name in corpus.documents]


def _load(clones: Clones, data_set: dict[str, Any], path: str) -> Any:
    return json.loads(clones.read(data_set["clone"], data_set["commit"], path))


def _code(clones: Clones, repo: str) -> Corpus:
    def labelled(repo: str) -> Any:
        return _load(clones, _SEMBLE, f"benchmarks/annotations/{Path(repo).name}.json")

    questions = []
    for entry in labelled(repo):
        places = entry["relevant"] + entry.get("secondary", [])
        questions.append(Question(entry["query"], [at if isinstance(at, str) else at["path"] for at in places]))
    chosen = _SEMBLE["repositories"][repo]
    others = labelled(chosen["other"])
    questions += [Question(others[number]["query"]) for number in chosen["refuse"]]
    [pinned] = [each for each in _load(clones, _SEMBLE, "benchmarks/repos.json") if each["name"] == Path(repo).name]
    return Corpus("code", questions, repo=repo, commit=pinned["revision"], root=pinned.get("benchmark_root") or ".")


def _articles(clones: Clones, languages: str) -> Corpus:
    asked, written = (_load(clones, _XQUAD, f"xquad.{language}.json")["data"] for language in languages.split("-"))
    documents, questions = {}, []
    for article, chosen in enumerate(_XQUAD["articles"]):
        name, paragraphs = f"doc-{article:02}.md", written[article]["paragraphs"]
        kept = [each["context"] for place, each in enumerate(paragraphs) if place not in chosen["withheld"]]
        documents[name] = "\n\n".join([f"# {written[article]['title'].replace('_', ' ')}", *kept]) + "\n"
        for place, number in enumerate(chosen[languages]):
            if number is not None:
                text = asked[article]["paragraphs"][place]["qas"][number]["question"]
                answer = paragraphs[place]["qas"][number]["answers"][0]["text"]
                questions.append(Question(text) if place in chosen["withheld"] else Question(text, [name], answer))
    return Corpus(f"docs-{languages}", questions, documents)
