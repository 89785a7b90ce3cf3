"""How far a model's result can be trusted, from what happened and never from asking it."""

from kb.phrase import Phrase
from reviewer.llm.session import Session

_LOW = 0.4
_FOR_EACH_GAP = 0.7
_FOR_EACH_CONTRADICTION = 0.7
_IF_INCOMPLETE = 0.8


def confidence(retrieval: float, passed: int, dropped: int, session: Session) -> float:
    verified_share = passed / (passed + dropped) if passed + dropped else 1.0
    setbacks = _FOR_EACH_GAP ** len(session.gaps) * _FOR_EACH_CONTRADICTION ** len(session.contradictions)
    return retrieval * verified_share * setbacks * (_IF_INCOMPLETE if session.incomplete else 1.0)


def doubts(score: float, passed: int, dropped: int, session: Session, unseen: list[str]) -> list[Phrase]:
    """Why a person should look. One dropped sentence, or a limit met on the way, is no such reason."""
    found = [*session.contradictions, *session.gaps]
    if unseen:
        places = ", ".join(unseen[:3])
        found.append(Phrase(f"{places} did not fit in the model's window", f"{places} 超出了模型的上下文窗口"))
    if score < _LOW and not found:
        found.append(
            Phrase(
                f"only {passed} of the model's {passed + dropped} claims held up",
                f"模型的 {passed + dropped} 条说法中只有 {passed} 条经核实成立",
            )
            if dropped
            else Phrase("the evidence is only a weak match for the question", "证据与问题的匹配度较低")
        )
    return list(dict.fromkeys(found))
