"""Feedback as the page and the API take it, and turning an item into a scenario."""

import re
from pathlib import Path

from app import metrics
from app.evaluation.scenario import Expect, Scenario, Turn, team_folder, write_scenarios
from kb.errors import BadInput
from kb.records.feedback import Item
from kb.terms import telling_words
from reviewer.assistant import Assistant
from reviewer.feedback import Feedback


def record_vote(feedback: Feedback, repo: str, item: Item) -> Item:
    """Send a vote from `Feedback.build_vote`, and count what is new in it."""
    earlier_vote = feedback.find_item(item.id)
    if not earlier_vote or earlier_vote.kind != item.kind:
        metrics.count("vote_up" if item.kind == "up" else "vote_down", repo)
    is_repeated = earlier_vote and (earlier_vote.correction, earlier_vote.source) == (item.correction, item.source)
    if item.kind == "down" and (item.correction or item.source) and not is_repeated:
        metrics.count("correction", repo)
    return feedback.send_vote(item)


def make_scenario(assistant: Assistant, feedback: Feedback, item: Item) -> Path:
    """It replays the conversation, and holds the last answer to what the feedback says."""
    *earlier, question = item.questions
    turns = [*(Turn(ask=asked) for asked in earlier), Turn(ask=question, expect=_expectation(item))]
    scenario = Scenario(name=f"{' '.join(question.split())[:80]} ({item.id[:6]})", change=item.change, turns=turns)
    path = team_folder(assistant.checkout, assistant.options.home) / f"feedback-{item.id}.yaml"
    write_scenarios(path, [scenario])
    feedback.settle(item, f"scenario {path.name}")
    return path


def _expectation(item: Item) -> Expect:
    cites = [item.source] if item.source else []
    if item.kind == "up":
        return Expect(refuses=item.refused, cites=cites)
    says = [] if cites else _what_was_lacking(item)
    if not (cites or says or item.refused):
        raise BadInput("Give the right answer, or the source that has it, so that the scenario has something to check.")
    return Expect(refuses=False, cites=cites, says=says, like=item.correction)


def _what_was_lacking(item: Item) -> list[str]:
    """The correction's numbers, or else its longest word, that neither the question nor the wrong answer had."""
    known = f"{item.questions[-1]} {item.said}".casefold()
    numbers = [number for number in re.findall(r"\d[\d,.]*\d", item.correction) if number not in known]
    words = [word for word in telling_words(item.correction) if word.casefold() not in known]
    return numbers or sorted(words, key=len)[-1:]
