"""A review as a SARIF 2.1.0 log."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from app.reports.alerts import INCOMPLETE, Alert, alerts_of, in_head
from app.reports.wording import remarks
from indexer.git.diff import FileChange
from kb.phrase import Language, Phrase
from reviewer.findings import Review

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"breaks": "error", "may-break": "warning", "note": "note"}
_RULES = {
    INCOMPLETE: "The review could not finish",
    "behaviour": "A caller may rely on behaviour that changed",
    "call-misfit": "A call no longer fits its function",
    "companion": "A file that usually changes too did not",
    "contract": "A key, route or other contract changed on one side only",
    "document": "The change may contradict a document",
    "migration": "A migration may lose data",
    "model": "A doubt raised by a language model",
    "new-code": "A new line names what is not there, or does not fit its function",
    "override": "An override no longer fits its base",
    "prototype": "A declaration no longer fits its definition",
    "public-api": "A public name changed",
    "removed-name": "A removed name is still used",
    "struct-literal": "A literal lacks a new field",
    "syntax": "A file no longer parses",
    "undone-fix": "An earlier fix is undone",
    "visibility": "A name made private is still used",
}


def sarif_report(review: Review, language: Language = "en", files: Sequence[FileChange] = ()) -> str:
    alerts = alerts_of(review, files)
    rules = [_rule(check) for check in sorted({alert.check for alert in alerts})]
    run = {
        "tool": {"driver": {"name": "knockon", "version": version("knockon"), "rules": rules}},
        # GitHub drops every result of an unsuccessful run, so an incomplete review is reported as a result.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": _notices(review, language)}],
        "results": [_result(alert, language) for alert in alerts],
        "properties": {
            "base": review.base,
            "head": review.head,
            "isComplete": review.is_complete,
            "summary": review.summary[language],
            "coverage": review.coverage[language],
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2, ensure_ascii=False)


def _rule(check: str) -> dict[str, Any]:
    text = {"text": _RULES.get(check, check.replace("-", " ").capitalize())}
    return {"id": check, "shortDescription": text, "fullDescription": text, "help": text}


def _result(alert: Alert, language: Language) -> dict[str, Any]:
    related = [
        {"id": number, **_location(citation.path, citation.start_line)}
        | ({"message": _message(citation.role[language])} if citation.role else {})
        for number, citation in enumerate(filter(in_head, alert.citations), 1)
    ]
    return {
        "ruleId": alert.check,
        "level": _LEVELS[alert.verdict],
        "message": _message("\n".join([alert.message[language], *alert.evidence()])),
        "locations": [_location(alert.path, alert.line)],
        "relatedLocations": related,
        # GitHub reads only the first key.
        "partialFingerprints": {"primaryLocationLineHash": alert.fingerprint, "knockon/v1": alert.fingerprint},
    }


def _notices(review: Review, language: Language) -> list[dict[str, Any]]:
    gaps = [
        {
            "level": "error" if gap.fatal else "note",
            "message": _message((Phrase("Not checked: ", "未检查：") + gap.reason)[language]),
            "locations": [_location(gap.path)] if gap.path else [],
        }
        for gap in review.unchecked
    ]
    return [*gaps, *({"level": "warning", "message": _message(remark[language])} for remark in remarks(review))]


def _location(path: str, line: int | None = None) -> dict[str, Any]:
    artifact = {"uri": quote(path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact} | ({"region": {"startLine": line}} if line else {})}


def _message(text: str) -> dict[str, str]:
    """SARIF reads `[text](target)` as a link and `{0}` as a placeholder, and quoted code must be neither."""
    return {"text": text.replace("](", "\\](").replace("{", "{{").replace("}", "}}")}
