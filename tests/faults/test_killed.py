"""`kill -9` at seeded moments. `KILL_MOMENTS=100` is the full run."""

import gc
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from indexer.checkout import Checkout
from indexer.sync import sync
from kb.types import silent
from kb.vectors.store import VectorStore
from reviewer.assistant import Assistant
from reviewer.options import Options
from tests.faults.victim import document
from tests.support import KNOCKON, cited, eventually

MOMENTS = int(os.environ.get("KILL_MOMENTS", "6"))
STEPS = {"index": 600, "add": 250, "chat": 400}  # the kill comes within this many, after up to two whole jobs
QUESTIONS = ("Which amounts are stored as integers?", "download an invoice")


def contents(index):
    passages = [(p.source, p.chunk) for origin in ("tree", "history", "team") for p in index.passages(origin)]
    found = (index.matching(kind, ["refund", "row", "bill"], "", 10_000) for kind in ("code", "doc", "commit"))
    return passages, {(p.source.path, p.chunk.position): round(score, 6) for each in found for p, score in each}


def best(assistant):
    results = [assistant.search(question, 1) for question in QUESTIONS]
    return [(result.hits[0].path, result.hits[0].quote, result.degraded) for result in results]


def test_no_record_is_lost_and_the_index_converges(billing, open_assistant, tmp_path, model_cache):
    home, finished = tmp_path / "home", {job: [] for job in STEPS}
    folder = Checkout(billing.path, home).index_folder
    # Held here, since starting Chroma is most of a run's time. It dies with every fifth victim.
    with closing(VectorStore(folder)) as store:
        for moment in range(MOMENTS):
            chance, job = random.Random(moment), list(STEPS)[moment % 3]
            if moment % 4 == 3:
                for file in folder.glob("*.db*"):
                    file.unlink()
            store.count(store.collection("any"))
            chroma = json.loads((store.folder / "server.json").read_text())["pid"] if moment % 5 == 3 else 0
            jobs_first = (moment // 3 + 2) % 3
            arguments = [billing.path, job, f"m{moment}", jobs_first, chance.randint(1, STEPS[job]), chroma]
            victim = subprocess.run(
                [sys.executable, "-P", Path(__file__).with_name("victim.py"), *map(str, arguments)],
                env=os.environ | {"TMPDIR": str(tmp_path)},
                capture_output=True,
                text=True,
            )
            assert victim.returncode == -signal.SIGKILL, victim.stderr
            finished[job] += victim.stdout.split()
            store.count(store.collection("any"))
            with Assistant(billing.path, Options(home=home, model_cache=model_cache)) as survivor:
                check(survivor, finished, tmp_path / f"fresh-{moment}")
            del survivor
            gc.collect()  # closes its connections, so that the next victim is alone with the databases

        assert finished["add"] and finished["chat"]
        kept, fresh = open_assistant(billing), open_assistant(billing, home=tmp_path / "another")
        with closing(sqlite3.connect(home / "records.db")) as records:
            (tmp_path / "another").mkdir()
            records.execute("VACUUM INTO ?", (str(tmp_path / "another/records.db"),))
        assert fresh.library.complete() == []
        assert best(kept) == best(fresh)


def check(survivor, finished, fresh_folder):
    checkout = survivor.checkout
    checkout.records.db.check()
    held = {each.name.removesuffix(".md"): checkout.records.documents.text(each.name) for each in survivor.documents()}
    assert held.keys() >= set(finished["add"])
    assert all(text.strip() == document(name).strip() for name, text in held.items())
    assert all(survivor.conversations.exchange(answer).answer.text for answer in finished["chat"])

    assert survivor.library.complete() == []
    status = survivor.library.status()
    assert (status.vectors_waiting, status.vectors) == (0, survivor.library.count_vectors())
    fresh = Checkout(checkout.repository.root, survivor.options.home)
    fresh.index_folder = fresh_folder
    sync(fresh, silent)
    assert contents(checkout.index) == contents(fresh.index)
    assert "billing/export.py:6" in cited(survivor.review("main...rename"))


def test_a_killed_runs_scratch_is_cleared_and_a_live_ones_is_not(billing, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen([KNOCKON, "review", "-"], cwd=billing.path, env=env, stdin=subprocess.PIPE) as waiting:
        (scratch,) = eventually(lambda: list(temporary.glob("*/knockon-*")))
        assert billing.knockon("kb", "list", TMPDIR=str(temporary)).returncode == 0
        assert scratch.exists()
        waiting.kill()
    assert billing.knockon("kb", "list", TMPDIR=str(temporary)).returncode == 0
    assert list(temporary.iterdir()) == []
