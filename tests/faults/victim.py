"""Repeats a job until it is killed, as SQLite starts a given step. It prints each job that it finished.

Counting steps, and not seconds, puts the kill inside transactions and between stores, on a machine of any speed.
"""

import itertools
import os
import signal
import sqlite3
import sys
import threading
from contextlib import suppress
from pathlib import Path

from indexer.documents.batch import Upload
from reviewer.assistant import Assistant
from reviewer.options import Options


def document(name):
    return f"# Policy {name}\n\n" + "".join(
        f"## Rule {n}\n\nA refund of kind {name} takes {n} days.\n\n" for n in range(3)
    )


def die_at(last_step, with_chroma, counting):
    steps, connect = itertools.count(1), sqlite3.connect

    def step(_):
        if counting.is_set() and next(steps) == last_step:
            if with_chroma:
                with suppress(OSError):
                    os.kill(with_chroma, signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)

    def counted(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(step)
        return connection

    sqlite3.connect = counted


def main(folder, job, label, jobs_first, last_step, chroma):
    die_at(int(last_step), int(chroma), counting := threading.Event())
    options = Options(home=os.environ["KNOCKON_HOME"], model_cache=os.environ["KNOCKON_MODEL_CACHE"])
    assistant, conversation = Assistant(Path(folder), options), None
    for turn in itertools.count():
        if turn == int(jobs_first):
            counting.set()
        name = f"{label}_{turn}"
        if job == "index":
            Path(folder, f"billing/draft_{turn}.py").write_text(f"def total_{name}(rows):\n    return sum(rows)\n")
            assistant.library.complete()
        elif job == "add":
            assistant.add_documents([Upload(f"{name}.md", document(name).encode())])
            print(name, flush=True)
        else:
            question = ("main...rename", "why F1?", "Which amounts are stored as integers?")[turn % 3]
            answer = assistant.ask(question, conversation=conversation)
            conversation = answer.conversation
            print(answer.id, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
