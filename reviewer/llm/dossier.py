"""The evidence that a model is given, and fitting it to the window."""

import json
from dataclasses import dataclass, field
from enum import IntEnum

from indexer.chunks.window import size
from kb.secrets import mask_personal
from kb.tracing.recorder import note
from kb.types import Citation

_WINDOW_SHARE = 0.6


class Priority(IntEnum):
    """What is trimmed last comes first."""

    LATEST = 0  # what the last tool found
    SUBJECT = 1  # the hunks, or what the answer quotes
    RULE = 2
    OBSERVED = 3
    SIGNATURE = 4
    BACKGROUND = 5


@dataclass
class Exhibit:
    number: int
    citation: Citation
    priority: Priority
    remark: str = ""  # what code has established about it
    supplied: bool = False  # whether a prompt has held it

    @property
    def source(self) -> str:
        cited = self.citation
        place = cited.place if cited.kind == "commit" or cited.team else f"{cited.place}-{cited.end_line}"
        about = [cited.role.en if cited.role else "", cited.section if not cited.team else "", cited.date, self.remark]
        return ", ".join(filter(None, [cited.path if cited.kind == "commit" else "", place, *about]))

    def shown(self) -> str:
        """As JSON, so that nothing in the text can pass for the end of it, or for another exhibit."""
        return f"[{self.number}] " + json.dumps(
            {"source": self.source, "text": mask_personal(self.citation.quote)}, ensure_ascii=False
        )


@dataclass
class Dossier:
    window: int
    exhibits: dict[int, Exhibit] = field(default_factory=dict)
    trims: dict[str, None] = field(default_factory=dict)

    @property
    def room(self) -> int:
        return int(self.window * _WINDOW_SHARE)

    def add(self, citation: Citation, priority: Priority, remark: str = "") -> int:
        place = citation.path, citation.commit, citation.start_line, citation.quote
        for known in self.exhibits.values():
            if (known.citation.path, known.citation.commit, known.citation.start_line, known.citation.quote) == place:
                known.priority, known.remark = min(known.priority, priority), known.remark or remark
                return known.number
        number = len(self.exhibits) + 1
        self.exhibits[number] = Exhibit(number, citation, priority, remark)
        return number

    def messages(self, instructions: str, memory: list[str], closing: str) -> list[dict[str, str]]:
        """One system message and one user message, which every chat template takes, within the window's share.

        `memory` is the findings and the earlier turns, the most needed first.
        """
        left = self.room - size(instructions) - size(closing) - 10
        remembered, for_memory, trimmed_before = [], left // 3, len(self.trims)
        for line in memory:
            if size(line) <= for_memory:
                remembered.append(line)
                for_memory, left = for_memory - size(line), left - size(line)
            else:
                self.trims[f"memory: {line[:60]}"] = None
        kept = []
        for exhibit in sorted(self.exhibits.values(), key=lambda exhibit: exhibit.priority):
            if (needed := size(exhibit.shown())) <= left:
                kept.append(exhibit)
                left, exhibit.supplied = left - needed, True
            else:
                self.trims[f"{exhibit.priority.name.lower()}: {exhibit.citation.place}"] = None
        if trimmed := list(self.trims)[trimmed_before:]:
            note("trim", room=self.room, left_out=[mask_personal(trim) for trim in trimmed])
        ordered = kept[::2] + kept[1::2][::-1]  # the best at the two ends, where models read most closely
        user = "\n".join([*remembered, "Evidence:", *(exhibit.shown() for exhibit in ordered), closing])
        return [{"role": "system", "content": instructions}, {"role": "user", "content": user}]
