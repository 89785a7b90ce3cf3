"""knockon beside its peers in one run, through the command line, the API and the page.

    python bench/speed.py CLONES [OWNER+NAME...] [--rag-chunks N]

`code-review-graph` and Chromium must be on PATH, and the models fetched, as by `knockon index`. "From nothing" is an
empty home; through the API and the page it includes the start of the server.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import yaml
from playwright.sync_api import Page, sync_playwright
from serving import serving

_COMMITS = 5  # reviewed one after another through the command line, and as many more through the server
_HERE = Path(__file__).parent


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def row(work: str, ours: float, peer: float, unit: str = "s") -> None:
    print(f"  {work:48}{ours:9.2f} {unit:3}{peer:9.2f} {unit:3}{peer / ours:8.1f} x", flush=True)


@dataclass
class Bench:
    checkout: Path
    scratch: Path
    page: Page
    questions: list[str]

    def run(self, *command: str, home: str = "complete") -> str:
        env = os.environ | {"KNOCKON_HOME": str(self.scratch / home)}
        return subprocess.run(command, cwd=self.checkout, env=env, capture_output=True, check=True, text=True).stdout

    def on_page(self, text: str) -> None:
        shown = self.page.locator("#chat .answer").count()
        self.page.locator("#question textarea").fill(text)
        self.page.keyboard.press("Enter")
        self.wait_for("#chat .answer", shown + 1)

    def open_page(self, client: httpx.Client) -> None:
        self.page.goto(str(client.base_url))
        self.wait_for("#picker", 1)

    def wait_for(self, selector: str, count: int) -> None:
        """Looks at every frame. A locator backs off to half a second between looks, which would be timed too."""
        self.page.wait_for_function(f"() => document.querySelectorAll({selector!r}).length >= {count}", timeout=600_000)

    def from_nothing(self, work: str, peer: float, command: list[str], body: dict[str, str], said: str) -> str:
        """Gives what the command printed."""
        started = time.perf_counter()
        printed = self.run("knockon", *command, "--format", "json", home=work)
        row(f"{work}: command line", time.perf_counter() - started, peer)
        for face in ("API", "page"):
            started = time.perf_counter()
            with serving(self.checkout, KNOCKON_HOME=str(self.scratch / f"{work} {face}")) as client:
                if face == "API":
                    client.post(f"/api/{command[0]}", json=body).raise_for_status()
                else:
                    self.open_page(client)
                    self.on_page(said)
                row(f"{work}: {face}", time.perf_counter() - started, peer)
                self.page.goto("about:blank")
        return printed

    def peer_update(self, commit: str) -> float:
        self.run("git", "reset", "--hard", commit)
        commands = [("update",), ("detect-changes", "--base", "HEAD~1")]
        return seconds(lambda: [self.run("code-review-graph", *command) for command in commands])

    def later_reviews(self, commits: list[str], client: httpx.Client | None) -> None:
        """Each commit is new to both."""
        ours, peers = [], []
        for commit in commits:
            peers.append(self.peer_update(commit))
            if client:
                ours.append(seconds(lambda: client.post("/api/review", json={"change": "HEAD"}).raise_for_status()))
            else:
                ours.append(seconds(lambda: self.run("knockon", "review", "HEAD")))
        row(f"one more commit: {'API' if client else 'command line'}", *map(statistics.median, (ours, peers)))


def measure(clone: Path, bench: Bench, rag_chunks: int) -> None:
    run, (question, *others) = bench.run, bench.questions
    log = ["git", "-C", str(clone), "rev-list", "--first-parent", f"-{2 * _COMMITS + 1}", "HEAD"]
    start, *later = subprocess.run(log, capture_output=True, text=True, check=True).stdout.split()[::-1]
    run("git", "clone", "--quiet", "--shared", str(clone), ".")
    run("git", "reset", "--hard", start)
    (bench.checkout / ".git/info/exclude").write_text(".code-review-graph\n")
    rag = json.loads(run(sys.executable, str(_HERE / "plain_rag.py"), ".", str(rag_chunks), *bench.questions))
    print(
        f"{clone.name}: plain RAG embedded {rag['embedded']:,} of {rag['chunks']:,} chunks\n{'knockon':>59}{'peer':>13}"
    )

    (bench.checkout / ".git/shallow").write_text(f"{start}\n")  # the same files, and no history
    row("complete index: command line", seconds(lambda: run("knockon", "index")), rag["index"])
    (bench.checkout / ".git/shallow").unlink()

    answer = bench.from_nothing(
        "first answer", rag["first answer"], ["ask", question], {"question": question}, question
    )
    if not json.loads(answer)["citations"]:
        raise SystemExit(f"{question!r} got no cited answer.")
    build = seconds(lambda: run("code-review-graph", "build"))
    bench.from_nothing("first review", build, ["review", "HEAD"], {"change": "HEAD"}, "review HEAD")
    row(
        "first review: disk",
        *map(megabytes, (bench.scratch / "first review", bench.checkout / ".code-review-graph")),
        "MB",
    )

    run("knockon", "review", "HEAD")
    bench.later_reviews(later[:_COMMITS], None)
    run("knockon", "index")
    with serving(bench.checkout, KNOCKON_HOME=str(bench.scratch / "complete")) as client:

        def search(query: str) -> None:
            client.post("/api/search", json={"query": query}).raise_for_status()

        search(question)
        client.post("/api/review", json={"change": "HEAD"})
        bench.open_page(client)
        faces = {"API": search, "page": bench.on_page, "command line, cold": partial(run, "knockon", "search")}
        for face, ask in faces.items():
            row(f"warm search: {face}", statistics.median(seconds(partial(ask, q)) for q in others), rag["search"])
        bench.page.goto("about:blank")
        bench.later_reviews(later[_COMMITS:], client)


def main() -> None:
    questions = yaml.safe_load((_HERE / "questions/speed.yaml").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("names", nargs="*", default=list(questions))
    parser.add_argument("--rag-chunks", type=int, default=2500, help="past so many, plain RAG's time is scaled up")
    given = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for name in given.names:
            with tempfile.TemporaryDirectory() as folder:
                (checkout := Path(folder, name.partition("+")[2])).mkdir()
                bench = Bench(checkout, Path(folder), browser.new_page(), questions[name])
                measure((given.clones / name).absolute(), bench, given.rag_chunks)


if __name__ == "__main__":
    main()
