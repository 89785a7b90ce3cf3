"""Text for users, in both of their languages."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import SerializationInfo, model_serializer, model_validator
from pydantic.dataclasses import dataclass

Language = Literal["en", "zh"]

HAN = "\u3400-\u9fff\uf900-\ufaff"
_HAN = re.compile(f"[{HAN}]")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')


def has_chinese(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


def is_chinese(text: str) -> bool:
    """Whether a passage is written in Chinese, and does not merely quote a word of it."""
    return has_chinese(text) and len(_HAN.findall(text)) >= max(4, len(text) // 20)


def language_of(question: str) -> Language:
    """Chinese that is only quoted, as in `where is "支付失败" shown?`, leaves a question English."""
    unquoted = _QUOTED.sub("", question)
    return "zh" if has_chinese(unquoted if re.search(r"\w", unquoted) else question) else "en"


@dataclass(frozen=True)
class Phrase:
    en: str
    zh: str

    def __getitem__(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en

    def __add__(self, other: Phrase) -> Phrase:
        return Phrase(self.en + other.en, self.zh + other.zh)

    @model_validator(mode="before")
    @classmethod
    def _from_public(cls, given: object) -> object:
        return {"en": given, "zh": given} if isinstance(given, str) else given

    @model_serializer
    def _serialize(self, info: SerializationInfo) -> str | dict[str, str]:
        """Public JSON is in one language; stored JSON keeps both."""
        return self[info.context["language"]] if info.context else {"en": self.en, "zh": self.zh}


def verbatim(text: str) -> Phrase:
    return Phrase(text, text)


def joined(phrases: Iterable[Phrase], en: str = "; ", zh: str = "；") -> Phrase:
    parts = list(phrases)
    return Phrase(en.join(part.en for part in parts), zh.join(part.zh for part in parts))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
