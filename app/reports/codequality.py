"""A review as a GitLab Code Quality report."""

import json
from collections.abc import Sequence

from app.reports.alerts import INCOMPLETE, alerts_of
from indexer.git.diff import FileChange
from kb.phrase import Language
from reviewer.findings import Review

_SEVERITIES = {"breaks": "critical", "may-break": "major", "note": "info"}


def codequality_report(review: Review, language: Language = "en", files: Sequence[FileChange] = ()) -> str:
    issues = [
        {
            "type": "issue",
            "engine_name": "knockon",
            "check_name": f"knockon/{alert.check}",
            "description": alert.message[language],
            "severity": "blocker" if alert.check == INCOMPLETE else _SEVERITIES[alert.verdict],
            "fingerprint": alert.fingerprint,
            "location": {"path": alert.path, "lines": {"begin": alert.line}},
        }
        for alert in alerts_of(review, files)
    ]
    return json.dumps(issues, indent=2, ensure_ascii=False)
