"""Put conversations to the configured model through the API, and check each citation with git alone.

Set KNOCKON_LLM_MODEL and KNOCKON_LLM_BASE_URL first.
"""

import argparse
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from serving import serving


def is_true(repository: Path, citation: dict[str, Any], head: str | None) -> bool:
    commit, is_commit = citation["commit"] or head or "HEAD", citation["kind"] == "commit"
    command = ["log", "-1", "--format=%B", commit] if is_commit else ["show", f"{commit}:{citation['path']}"]
    text = subprocess.run(["git", "-C", repository, *command], capture_output=True, text=True).stdout
    cited = text if is_commit else "\n".join(text.split("\n")[citation["start_line"] - 1 : citation["end_line"]])
    return all(piece in cited for piece in citation["quote"].split("[masked]"))


def main(repository: Path, conversations: list[list[str]]) -> None:
    counts: Counter[str] = Counter()
    with serving(repository) as client:
        for messages in conversations:
            conversation = None
            for message in messages:
                counts["questions"] += 1
                response = client.post("/api/ask", json={"question": message, "conversation": conversation})
                if response.is_error:
                    counts["crashes"] += 1
                    continue
                answer = response.json()
                conversation, work, citations = answer["conversation"], answer["model"], answer["citations"]
                marks = [int(mark) for mark in re.findall(r"\[(\d+)\]", answer["written"])]
                counts["invented citations"] += sum(not is_true(repository, c, answer["head"]) for c in citations)
                counts["invented citations"] += sum(not 1 <= mark <= len(citations) for mark in marks)
                counts["refused" if answer["refused"] else "answered with citations" if citations else "empty"] += 1
                counts.update({"citations": len(citations), f"tier {work['tier']}": 1})
                counts.update({"claims verified": work["verified"], "claims dropped": work["dropped"]})
                shown = "refused" if answer["refused"] else [citation["path"] for citation in citations[:3]]
                print(f"{message}  {work['tier']}  {shown}  {answer['written']}  {answer['degraded']}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a checkout")
    parser.add_argument("conversations", type=Path, help="a YAML list of lists of messages")
    given = parser.parse_args()
    main(given.repository.absolute(), yaml.safe_load(given.conversations.read_bytes()))
