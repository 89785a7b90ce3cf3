"""One message in, one draft out, with the conversation's focus moved along."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from indexer.syntax.resolver import Resolver
from kb.errors import BadInput
from kb.phrase import language_of
from kb.tracing.recorder import keep_for_replay, note
from reviewer.change import Change
from reviewer.chat.answer import Draft
from reviewer.chat.change_tracker import ChangeTracker, get_stored_name
from reviewer.chat.commands import Command, read_command
from reviewer.chat.finding_intents import FindingIntents, has_own_topic, is_keyword_query
from reviewer.chat.finding_references import replace_pronoun_target
from reviewer.chat.follow_ups import FOLLOW_UPS, Focus
from reviewer.chat.from_history import answer_with_file_history
from reviewer.chat.from_request import answer_with_request, asks_about_request
from reviewer.chat.from_review import answer_with_review
from reviewer.chat.intents import SEARCH, new_words, points_back, read_intent
from reviewer.chat.mentions import Mentions, find_mentions, pasted_patch
from reviewer.chat.recheck_commands import parse_recheck_command, remove_announcements
from reviewer.chat.searching import Searching
from reviewer.chat.state import State
from reviewer.chat.tracking_messages import answer_with_status
from reviewer.chat.waiver_commands import parse_waiver_command, parse_waiver_question
from reviewer.findings import Tier
from reviewer.library import Library
from reviewer.reviews import Reviews

_OPEN = re.compile(
    r"(?i)\b(what (if|happens|would)|could|would|might|still|ever|is there a (way|case)|in what case|compare"
    r"|consistent)\b"
    r"|如果|假如|会不会|是否|有没有可能|会怎|还能|仍然"
)
_ON_TOPIC_WORDS = 8


class Turn:
    def __init__(self, library: Library, reviews: Reviews, tracker: ChangeTracker, state: State, message: str) -> None:
        self._tracker = tracker
        self._library, self._reviews, self._checkout = library, reviews, library.checkout
        self.state, self.message = state, message
        self.draft = Draft(language_of(message))
        self.command: Command | None = None  # what the message asks to have done, in place of a draft

    def respond(self, change: str | bytes | None) -> Draft:
        """`change` is one that the user picked beside the message."""
        state = self.state
        picked = change is not None and get_stored_name(change) != state.change
        if picked:
            self._open(change)
        else:
            self._tracker.follow_head()
        if self._take_finding_command():
            self._note_route("command")
            return self.draft
        mentions = find_mentions(self.message, state, self._checkout.repository, lambda: self.code)
        if self._take_command(mentions) or self._quote_request(mentions):
            self._note_route("command" if self.command else "request")
            return self.draft
        if self._take_classified_command(mentions):
            self._note_route("command")
            return self.draft
        if mentions.rest == self.message and "." in self.message.rstrip("."):
            answer_with_file_history(self._checkout.repository, self.code.snapshot, self.message, self.draft)
            if self.draft.parts:
                self._note_route("file history")
                return self.draft
        intent = self._intent(mentions)
        if intent == SEARCH and mentions.finding:
            if self._tracker.has_moved and not has_own_topic(self.message):
                return self._answer_about_move(mentions)
            intent = "why"
        if mentions.change and (intent in ("review", "again") or self._is_meant(mentions, intent)):
            self._open(mentions.change)
            intent = intent if intent in FOLLOW_UPS or intent == "design" else "review"
        elif mentions.change:
            intent = SEARCH
        elif intent == "review" and not picked and not (mentions.subject or mentions.finding):
            self._open(change if change is not None else self._same_change())
        elif intent == "again" or (intent == "review" and (mentions.subject or mentions.finding)):
            repeated = state.intent if intent == "again" and state.intent in (*FOLLOW_UPS, "design") else None
            intent = repeated or ("why" if mentions.finding else "callers" if intent == "review" else SEARCH)
        finding_id = mentions.finding
        if not (finding_id or mentions.subject) and intent in ("why", "fix"):
            finding_id = state.finding
        if finding_id and not state.finding_by_id(finding_id):
            self._answer_about_absent_finding(finding_id, intent)
        else:
            if mentions.finding or (mentions.subject and mentions.subject != state.subject):
                about = [f for f in state.review.findings if f.subject == mentions.subject] if state.review else []
                state.focus_on(state.finding_by_id(mentions.finding) or next(iter(about), None), mentions.subject)
            self._note_route(intent)
            self._answer(intent)
            if self.draft.unanswered and self._is_about_moved_change(mentions):
                return self._answer_about_move(mentions)
            self.draft.tier = self._tier(anchored=bool(mentions.finding or mentions.subject))
            self.draft.focus = state.subject.path if state.subject else ""
        return self.draft

    def _note_route(self, intent: str) -> None:
        state = self.state
        note(
            "route",
            intent=intent,
            command=self.command and self.command.name,
            language=self.draft.language,
            change=state.commits and state.commits.label,
            finding=state.finding,
            subject=state.subject and f"{state.subject.path} {state.subject.name}",
        )

    def _take_finding_command(self) -> bool:
        """These are parsed before mentions, since a reason or an announcement may contain a branch or a commit."""
        if not self.state.review or pasted_patch(self.message):
            return False
        return self._set_command(parse_waiver_command(self.message) or parse_recheck_command(self.message))

    def _take_classified_command(self, mentions: Mentions) -> bool:
        if not self.state.review or not mentions.rest:
            return False
        intents = FindingIntents(self.message, lambda: self._library.embedder(self.draft.language))
        command = intents.parse_command(self._tracker.has_moved) or parse_waiver_question(self.message)
        if command and mentions.change and command.name != "dismiss":
            return False  # only the reason of a dismissal can name a change without opening it
        if command:
            command = replace(command, targets=replace_pronoun_target(command.targets, self.message, self.state))
        return self._set_command(command)

    def _is_about_moved_change(self, mentions: Mentions) -> bool:
        """After a push, a message with no topic of its own is about the push, whatever its wording."""
        if not self._tracker.has_moved:
            return False
        return bool(mentions.finding) or not (has_own_topic(self.message) or is_keyword_query(self.message))

    def _answer_about_move(self, mentions: Mentions) -> Draft:
        self.draft = Draft(self.draft.language)
        self._set_command(Command("status", mentions.finding) if mentions.finding else Command("recheck"))
        self._note_route("command")
        return self.draft

    def _set_command(self, command: Command | None) -> bool:
        if command and command.name == "recheck":
            self._open(self._same_change())
        self.command = command
        return command is not None

    def _take_command(self, mentions: Mentions) -> bool:
        state = self.state
        command = read_command(remove_announcements(mentions.rest))
        if not command or (mentions.finding and not state.history.find_change(mentions.finding)):
            return False
        if command.name in ("confirm", "decline"):
            self.command = command if state.review else None
        elif command.name == "prove" or state.review or mentions.change:
            if mentions.change or not self.change:
                self._open(mentions.change or self._same_change())
            self.command, state.finding = command, mentions.finding or state.finding
        return self.command is not None

    def _is_meant(self, mentions: Mentions, intent: str) -> bool:
        """In a follow-up, #412 is a change if the forge has a request that goes by that very name."""
        if mentions.is_doubtful and intent != SEARCH and (mentions.change or "").startswith("#"):
            with suppress(BadInput):
                return self._reviews.find(mentions.change).label == mentions.change
        return not mentions.is_doubtful

    def _quote_request(self, mentions: Mentions) -> bool:
        """Answers "what did the reviewers say?" from the request that is named, or open."""
        state = self.state
        if not asks_about_request(mentions.rest):
            return False
        if mentions.change and not mentions.change.isalnum():
            self._open(mentions.change)
        if state.commits and state.commits.request:
            question = self.message if mentions.subject else mentions.rest
            answer_with_request(state.commits.request, question, self.draft, list(state.commits.lacking))
        return bool(self.draft.parts)

    def _intent(self, mentions: Mentions) -> str:
        if not mentions.rest:
            return "review"
        language, anchored = self.draft.language, mentions.rest != self.message
        return read_intent(mentions.rest, language, anchored, lambda: self._library.embedder(language))

    def _answer(self, intent: str) -> None:
        state = self.state
        state.intent = intent
        if intent == "review" and state.review:
            answer_with_review(state.review, self.draft)
        elif intent == "design" and (state.review or state.subject):
            # Looked up afresh, since documents come and go.
            self._searching().design(self._reviews.review(self.change.commits).findings if self.change else [])
        elif intent in FOLLOW_UPS:
            FOLLOW_UPS[intent](Focus(self._checkout, state, self.change, self.code), self.draft)
        if not self.draft.parts:
            self._searching().anything()

    def _answer_about_absent_finding(self, finding_id: str, intent: str) -> None:
        state = self.state
        tracked = state.history.current_findings.get(finding_id)
        self._note_route("finding status" if state.history.find_change(finding_id) else "no such finding")
        is_about_code = intent in FOLLOW_UPS and intent not in ("why", "fix")
        answer_with_status(state, finding_id, self.draft, explain=not is_about_code)
        state.intent = "why"  # there is nothing to patch
        if tracked:
            state.focus_on(tracked.finding)
            if is_about_code:
                self._answer(intent)

    def _open(self, name: str | bytes | None) -> None:
        self._tracker.open_change(name)
        for cached in ("change", "code"):
            self.__dict__.pop(cached, None)

    def _same_change(self) -> str:
        return self.state.change or ""

    @cached_property
    def change(self) -> Change | None:
        commits = self.state.commits
        if not commits or not all(map(self._checkout.repository.commit_id, (commits.base, commits.head))):
            return None
        return self._reviews.change(commits)

    @cached_property
    def code(self) -> Resolver:
        if self.change:
            return self.change.after
        commit = self._checkout.work_tree.commit()
        keep_for_replay("work tree", commit)
        return Resolver(self._checkout.snapshot(commit))

    def _searching(self) -> Searching:
        return Searching(self._library, self.state, self.change, self.message, self.draft)

    def _tier(self, anchored: bool) -> Tier:
        """Code settles a listing, a small model explains, and an open question about what is at hand is looked into."""
        intent, draft = self.state.intent, self.draft
        at_hand = anchored or (
            self.state.review
            and points_back(self.message)
            and new_words(self.message) < _ON_TOPIC_WORDS
            and _OPEN.search(self.message)
        )
        if intent == "review":
            return "investigate"
        is_open = _OPEN.search(self.message) or (anchored and intent == SEARCH and len(self.message.split()) > 1)
        if intent in (SEARCH, "why", "fix", "design") and is_open and (at_hand or not draft.refused):
            return "investigate"
        return "explain" if intent in (SEARCH, "why", "fix", "design") and not draft.refused else "code"
