"""Telling a new version of a document from an unrelated document with the same name."""

import re
from itertools import pairwise
from pathlib import PurePosixPath

from kb.terms import terms

_COMPARED_CHARACTERS = 200_000
# Minimum overlap of a new version, by whether the titles agree. Documents written from one template have much text
# in common, so a changed title needs a high overlap.
_MIN_OVERLAP_SAME_TITLE = 0.2
_MIN_OVERLAP_NO_TITLE = 0.5
_MIN_OVERLAP_OTHER_TITLE = 0.8
_TITLE = re.compile(r"(?m)^(?:#{1,6}|=) +(\S.*)|^(\w.*)\n[=*#~^-]{3,} *$")
_TITLE_SEARCH_CHARACTERS = 2000


def score_as_version(name: str, old_text: str, new_text: str) -> float:
    """The overlap of the two texts, from 0 to 1, or 0 if it is too low for `new_text` to be a version of `old_text`."""
    old_title = _find_title_terms(name, old_text)
    new_title = _find_title_terms(name, new_text)
    if not old_title or not new_title:
        min_overlap = _MIN_OVERLAP_NO_TITLE
    elif old_title <= new_title or new_title <= old_title:
        min_overlap = _MIN_OVERLAP_SAME_TITLE
    else:
        min_overlap = _MIN_OVERLAP_OTHER_TITLE
    overlap = _measure_overlap(old_text, new_text)
    return overlap if overlap >= min_overlap else 0.0


def _find_title_terms(name: str, text: str) -> set[str]:
    """The terms of the first heading. Empty if they only repeat the file name, as "Design" does in design.md."""
    match = _TITLE.search(text[:_TITLE_SEARCH_CHARACTERS])
    title_terms = set(terms(match[1] or match[2])) if match else set()
    return title_terms - set(terms(PurePosixPath(name).stem))


def _measure_overlap(old_text: str, new_text: str) -> float:
    """The share of the shorter text's pairs of adjacent terms that the other text has too."""
    old_pairs = set(pairwise(terms(old_text[:_COMPARED_CHARACTERS])))
    new_pairs = set(pairwise(terms(new_text[:_COMPARED_CHARACTERS])))
    return len(old_pairs & new_pairs) / max(1, min(len(old_pairs), len(new_pairs)))
