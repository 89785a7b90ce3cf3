"""What one answer's work with a model shares, and the account that it gives of itself."""

from dataclasses import dataclass, field

from kb.phrase import Phrase
from reviewer.findings import Review
from reviewer.llm.gateway import Messages
from reviewer.llm.prompts import prompt
from reviewer.options import Options

_RECENT_TURNS = 2
_OLDER_TURNS = 12
_FINDINGS = 30


@dataclass
class Session:
    options: Options
    memory: list[str]
    prompts: dict[str, None] = field(default_factory=dict)  # the versions used
    steps: list[str] = field(default_factory=list)
    gaps: list[Phrase] = field(default_factory=list)  # what it wanted to see and could not
    contradictions: list[Phrase] = field(default_factory=list)
    incomplete: Phrase | None = None

    def prompt(self, name: str, **values: str) -> str:
        label, text = prompt(self.options, name, **values)
        self.prompts[label] = None
        return text

    def with_repair(self, messages: Messages, reply: str, problem: str) -> Messages:
        correction = self.prompt("repair", problem=problem)
        return [
            *messages,
            {"role": "assistant", "content": reply[:600] or "(nothing)"},
            {"role": "user", "content": correction},
        ]


def remember(review: Review | None, turns: list[tuple[str, str]]) -> list[str]:
    """The findings with their ids, then the conversation: the last turns nearly whole, older ones a line each."""
    findings = review.findings if review else []
    lines = [f"The change: {review.summary.en}"] if review else []
    lines += [f"Finding {finding.id} ({finding.verdict}): {finding.title.en[:200]}" for finding in findings[:_FINDINGS]]
    for age, (question, answer) in enumerate(reversed(turns[-_RECENT_TURNS - _OLDER_TURNS :])):
        asked, answered = (150, 400) if age < _RECENT_TURNS else (80, 80)
        lines.append(
            f"{age + 1} turns ago, asked {question[:asked]!r}, answered {' '.join(answer.split())[:answered]!r}"
        )
    return lines
