"""Votes, the feedback queue, traces, and each part's health."""

from collections.abc import Iterator
from typing import Literal

from app.feedback import make_scenario, record_vote
from app.page.visit import Updates, Visit, by_name
from app.reports.trace import fact_lines
from kb.errors import BadInput
from reviewer.feedback import Feedback, corrected
from reviewer.health import STATES
from reviewer.health import health as read_health


def preview_vote(visit: Visit, problem: str = "") -> Iterator[Updates]:
    """Show what a vote would send to the team. Nothing is stored until the user confirms it."""
    feedback = Feedback(visit.assistant, visit.user)
    item = feedback.build_vote(visit["answer"], _get_vote_kind(visit))
    full_item = feedback.build_vote(visit["answer"], _get_vote_kind(visit), include_earlier=True, include_patch=True)
    earlier_vote = feedback.find_item(item.id)
    yield {"evidence": visit.draw("vote", item=item, full_item=full_item, earlier_vote=earlier_vote, problem=problem)}


def vote(visit: Visit) -> Iterator[Updates]:
    feedback = Feedback(visit.assistant, visit.user)
    item = feedback.build_vote(visit["answer"], _get_vote_kind(visit), bool(visit["earlier"]), bool(visit["patch"]))
    try:
        item = corrected(item, visit["correction"], visit["source"])
    except BadInput as error:
        yield from preview_vote(visit, str(error))
        return
    record_vote(feedback, visit.repo, item)
    yield {"evidence": visit.draw("voted")}


def _get_vote_kind(visit: Visit) -> Literal["up", "down"]:
    return "up" if visit["item"] == "up" else "down"


def trace(visit: Visit) -> Iterator[Updates]:
    found = visit.assistant.traces.read(visit["answer"], visit.user)
    yield {"evidence": visit.draw("trace", steps=[(step, fact_lines(step)) for step in found.steps])}


def queue(visit: Visit, told: str = "", problem: str = "") -> Iterator[Updates]:
    feedback = Feedback(visit.assistant, visit.user)
    yield {"feedback": visit.draw("feedback", queue=feedback.queue(), told=told, problem=problem)}


def settle(visit: Visit) -> Iterator[Updates]:
    feedback, told, problem = Feedback(visit.assistant, visit.user), "", ""
    try:
        item = corrected(feedback.get_item(visit["answer"]), visit["correction"], visit["source"])
        if visit["into"] == "note":
            told = feedback.make_note(item)
        elif visit["into"] == "scenario":
            told = make_scenario(visit.assistant, feedback, item).name
        elif visit["into"] == "sent":
            feedback.send_item(item.id)
        else:
            feedback.settle(item, "closed")
    except BadInput as error:
        problem = str(error)
    yield from queue(visit, told, problem)


def health(visit: Visit) -> Iterator[Updates]:
    yield {"health": visit.draw("health", parts=list(read_health(visit.assistant)), STATES=STATES)}


ACTIONS = by_name(preview_vote, vote, trace, queue, settle, health)
