"""What is published names a team document, and holds none of its text."""

import pytest

from app.reports.formats import render
from indexer.documents.batch import Upload
from kb.phrase import verbatim

SENTENCE = "Never call `load_invoice`, since partners call by name."
PRIVATE = "partners call by name"


@pytest.fixture
def assistant(billing, open_assistant):
    opened = open_assistant(billing)
    opened.add_documents([Upload("partners.md", f"# Invoices\n\n{SENTENCE}\n".encode())])
    return opened


@pytest.mark.parametrize("name", ["markdown", "sarif", "codequality"])
def test_a_published_format_omits_the_quote(assistant, name):
    review = assistant.review("rename")
    assert PRIVATE in render("text", review, "en", assistant.checkout)
    report = render(name, review, "en", assistant.checkout)
    assert "partners.md" in report
    assert PRIVATE not in report


def test_a_models_paraphrase_and_a_dismissed_finding_are_redacted(assistant):
    review = assistant.review("rename")
    citing = next(finding for finding in review.findings if any(citation.team for citation in finding.citations))
    suspected = citing.model_copy(update={"check": "model", "title": verbatim(SENTENCE)})
    disputed = review.findings[0].model_copy(update={"dispute": verbatim(SENTENCE), "dispute_cites_team": True})
    review = review.model_copy(update={"findings": [suspected, disputed], "waived": [citing]})
    assert PRIVATE not in review.without_team_text().model_dump_json()
