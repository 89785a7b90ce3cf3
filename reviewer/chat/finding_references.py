"""References to findings in a message: by id ("F2"), by position ("the second one"), or several at once."""

import re

from reviewer.chat.state import State
from reviewer.findings import Finding

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMERALS = "一二三四五六七八九十"
_OFFSETS = {"next": 1, "other": 1, "下": 1, "另": 1, "previous": -1, "上": -1}
FINDING_REFERENCE = re.compile(
    rf"(?a:(?:\bF|\b(?:finding|number|item|warning) #?|问题\s*)(?P<digits>\d{{1,4}})\b"
    rf"|\b(?:the )?(?P<word>{'|'.join(_ORDINALS)}|last|next|other|previous|\d(?:st|nd|rd|th)) (?:one|finding|warning"
    r"|problem|issue)\b"
    rf"|\bthe (?P<alone>{'|'.join(_ORDINALS)})(?=\W*$)"
    rf"|(?:第\s*(?P<numeral>[{_NUMERALS}]|\d{{1,4}})|(?P<relative>最后|下|上|另)一)\s*[个条项点](?:问题|发现)?)",
    re.I,
)
_REFERENCE = re.sub(r"\(\?P<\w+>", "(?:", FINDING_REFERENCE.pattern)
_NUMBER = r"(?a:#?\d{1,4}\b)"
_RANGE_SEPARATOR = r"(?:\s?[-–~到至]\s?(?=F)|-| to | through )"
_LIST_SEPARATOR = r"(?:\s?[,，、&+/和与及跟]\s?(?:and )?| and |\s?(?:以及|还有)\s?)"
_FOCUSED = (
    r"(?:it|(?:this|that|the) (?:one|finding|warning)|this|that)\b|它(?!们)|[这那该此][个条]?(?:问题|发现)|[这那][个条]"
)
_ALL = (
    r"(?:all(?: of)?(?: the| these)? findings|all(?: of them)?|them all|everything)\b"
    r"|(?:全部|所有)的?(?:问题|发现)?"
)
# In "dismiss F1, F2 is the real cause", F2 starts the reason and is not a target.
_LIST_ITEM_END = (
    r"(?=\s*(?:$|[^\w\s]|F\d|[和与及跟到至都也吧了的]|以及|还有|因为|由于|原因|理由|忽略|豁免|恢复|标记|修|解决|还在"
    r"|(?:and|to|through|because|since|as|with|reason|for|please|too|again|back|now|been|still|fixed|resolved|gone)\b))"
)
# For embedding in a case-insensitive pattern. Pass the matched text to `resolve_finding_list`.
FINDING_LIST = (
    rf"(?:(?:both |findings? )?(?:{_REFERENCE}|(?:(?<=findings )|(?=#)){_NUMBER})"
    rf"(?:(?:{_RANGE_SEPARATOR}|{_LIST_SEPARATOR}| )(?:{_REFERENCE}|{_NUMBER}){_LIST_ITEM_END})*+"
    rf"|{_ALL}|{_FOCUSED})"
)
BOTH = r"both(?: of (?:them|these|those)| findings)?\b|[这那]?(?:两[个条项]|俩)(?:问题)?"
PLURAL = rf"{BOTH}|(?:them|these|those|they)\b|它们|[这那](?:些|几[个条])(?:问题)?"
# For searching free-form text, in which any word may follow the list.
EXPLICIT_LIST = (
    rf"(?:both )?{_REFERENCE}(?:(?:{_RANGE_SEPARATOR}|,? and |\s?[、&+/和与及跟]\s?|\s){_REFERENCE}"
    rf"|{_LIST_SEPARATOR}{_REFERENCE}{_LIST_ITEM_END})*+"
)
# In "that file", "that" is a determiner.
_DETERMINER = r"(?:this|that|these|those) (?!(?:ones?|findings?|warnings?|is|are|as|for|please)\b)\w"
IMPLICIT_LIST = rf"(?<![a-z])(?!{_DETERMINER})(?:{_ALL}|{PLURAL}|{_FOCUSED})"
_LIST_TOKEN = re.compile(rf"(?P<range>{_RANGE_SEPARATOR})|{FINDING_REFERENCE.pattern}|(?P<number>\d+)", re.I)


def resolve_finding_id(match: re.Match[str], state: State) -> str:
    """Return the id for a match of `FINDING_REFERENCE`. The review may not contain it."""
    if match["digits"]:
        return f"F{int(match['digits'])}"
    word = (match["word"] or match["alone"] or match["numeral"] or match["relative"]).lower()
    listed_ids = state.listed_ids or [finding.id for finding in state.findings]
    if word in _OFFSETS:
        position = _OFFSETS[word]
        if state.finding in listed_ids:
            position += listed_ids.index(state.finding) + 1
    elif word in ("last", "最后"):
        position = len(listed_ids)
    elif word[0].isdigit():
        position = int(word.rstrip("stndrh"))
    else:
        position = (_ORDINALS.index(word) if word.isascii() else _NUMERALS.index(word)) + 1
    if position < 1:
        return "F0"
    if position <= len(listed_ids):
        return listed_ids[position - 1]
    return f"F{state.history.last_number + position - len(listed_ids)}"  # an id that was never assigned


def resolve_finding_list(text: str, state: State, all_ids: list[str], focused_ids: list[str]) -> list[str]:
    """Return the ids for a match of `FINDING_LIST`. "All" resolves to `all_ids`, and "it" to `focused_ids`."""
    if re.fullmatch(BOTH, text, re.I):
        return all_ids if len(all_ids) == 2 else []
    if re.fullmatch(f"{_ALL}|{PLURAL}", text, re.I):
        return all_ids
    if re.fullmatch(_FOCUSED, text, re.I):
        return focused_ids
    finding_ids: list[str] = []
    is_range_end = False
    for token in _LIST_TOKEN.finditer(text):
        if token["range"]:
            is_range_end = True
            continue
        finding_id = f"F{int(token['number'])}" if token["number"] else resolve_finding_id(token, state)
        if is_range_end and finding_ids:
            first, last = sorted([int(finding_ids[-1][1:]), int(finding_id[1:])])
            finding_ids += [known_id for known_id in all_ids if first < int(known_id[1:]) < last]
        finding_ids.append(finding_id)
        is_range_end = False
    return list(dict.fromkeys(finding_ids))


def replace_pronoun_target(targets: str, message: str, state: State) -> str:
    """In "the send_email one is intended, dismiss it", "it" is the finding about that name, not the one in focus."""
    if not re.fullmatch(_FOCUSED, targets, re.I):
        return targets
    pronouns = list(re.finditer(rf"(?<![a-z]){re.escape(targets)}(?![a-z])", message, re.I))
    words = set(re.findall(r"(?a)\w+(?:\.\w+)*", message[: pronouns[-1].start()])) if pronouns else set()
    named_ids = [finding.id for finding in state.findings if finding.verdict != "note" and words & _list_names(finding)]
    return ", ".join(named_ids) if named_ids and state.finding not in named_ids else targets


def _list_names(finding: Finding) -> set[str]:
    """The definition that `finding` is about, and the names of the files that it cites."""
    names = {citation.path.rpartition("/")[2] for citation in finding.citations}
    if finding.subject:
        names |= {finding.subject.name, finding.subject.name.rpartition(".")[2]}
    return names
