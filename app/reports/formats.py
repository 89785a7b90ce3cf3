"""Each format by its name."""

import json
from collections.abc import Sequence

from app.reports.text import text_report
from indexer.checkout import Checkout
from indexer.git.diff import FileChange, compare
from kb.phrase import Language
from reviewer.findings import Review

_PUBLISHED_FORMATS = ("markdown", "sarif", "codequality")


def render(name: str, review: Review, language: Language, checkout: Checkout) -> str:
    if name in _PUBLISHED_FORMATS:
        review = review.without_team_text()
    match name:
        case "markdown":
            from app.reports.markdown import markdown_report

            return markdown_report(review, language)
        case "json":
            return json.dumps(review.public(language), indent=2, ensure_ascii=False)
        case "sarif":
            from app.reports.sarif import sarif_report

            return sarif_report(review, language, _diff(review, checkout))
        case "codequality":
            from app.reports.codequality import codequality_report

            return codequality_report(review, language, _diff(review, checkout))
    return text_report(review, language).plain


def _diff(review: Review, checkout: Checkout) -> Sequence[FileChange]:
    """A server's review may be of commits that this clone lacks."""
    git = checkout.repository
    base, head = git.commit_id(review.base), git.commit_id(review.head)
    return compare(git, checkout.blobs, base, head) if base and head else []
