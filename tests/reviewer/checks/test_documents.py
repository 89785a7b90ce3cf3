import pytest

from indexer.documents.batch import Upload

CODE = """\
MAX_RETRIES = 3
PAGE_SIZE = 3
def charge(request):
    if not request.idempotency_key:
        raise ValueError()
    audit_log(request)
    return debit(request)
"""
GUARD = "    if not request.idempotency_key:\n        raise ValueError()\n"
LIMIT, NO_GUARD = CODE.replace("RETRIES = 3", "RETRIES = 10"), CODE.replace(GUARD, "")
LOWER = CODE.replace("RETRIES = 3", "RETRIES = 2")

# A sentence of the design, the changed code, and the verdict.
CASES = {
    "a limit": ("A charge is retried at most 3 times.", LIMIT, "may-break"),
    "a limit, in Chinese": ("MAX_RETRIES 不得超过 3 次。", LIMIT, "may-break"),
    "within an upper bound": ("`MAX_RETRIES` must not exceed 3 tries.", LOWER, "note"),
    "within an upper bound, in Chinese": ("MAX_RETRIES 不得超过 3 次。", LOWER, "note"),
    "within a lower bound": ("`MAX_RETRIES` is at least 3 tries.", LIMIT, "note"),
    "within a lower bound, in Chinese": ("MAX_RETRIES 不少于 3 次。", LIMIT, "note"),
    "under a lower bound": ("`MAX_RETRIES` must not be less than 3 tries.", LOWER, "may-break"),
    "under a lower bound, in Chinese": ("MAX_RETRIES 至少为 3 次。", LOWER, "may-break"),
    "a bound with no denial": ("`MAX_RETRIES` must exceed 3 tries.", LOWER, "may-break"),
    "an exact value": ("`MAX_RETRIES` is 3, for at most 5 cards.", LOWER, "may-break"),
    "the new limit": ("`MAX_RETRIES` rises from 3 to 10.", LIMIT, "note"),
    "the same number, of something else": ("There are 3 regions.", LIMIT, None),
    "another limit changes": ("A charge is retried at most 3 times.", CODE.replace("SIZE = 3", "SIZE = 9"), None),
    "a required check": ("A charge is retried only with its idempotency key.", NO_GUARD, "may-break"),
    "a required check, as a ban": ("Never charge without an idempotency key.", NO_GUARD, "may-break"),
    "a required call, in Chinese": (
        "每次扣款都必须调用 audit_log。",
        CODE.replace("    audit_log(request)\n", ""),
        "may-break",
    ),
    "merely related": ("The idempotency key is a UUID.", NO_GUARD, "note"),
    "a banned call": ("Never call `pickle.loads` on a request.", CODE + "x = pickle.loads(y)\n", "may-break"),
    "the call advised in its place": (
        "Never unpickle, use `json.loads` instead.",
        CODE + "x = json.loads(y)\n",
        "note",
    ),
    "superseded": ("Status: superseded\n\nA charge is retried at most 3 times.", LIMIT, None),
}


@pytest.mark.parametrize(("sentence", "changed", "verdict"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("kept_in", ["the knowledge base", "the repository"])
def test_documents(repo, open_assistant, sentence, changed, verdict, kept_in):
    design = f"# Payments\n\n{sentence} Receipts are sent by mail.\n"
    repo.commit({"pay.py": CODE} | ({"docs/design/pay.md": design} if kept_in == "the repository" else {}))
    assistant = open_assistant(repo)
    if kept_in == "the knowledge base":
        assistant.add_documents([Upload("pay.md", design.encode())])
    repo.write({"pay.py": changed})
    findings = [f for f in assistant.review().findings if f.check in ("document", "related-documents")]
    assert [(f.verdict, f.citations[-1].quote) for f in findings] == [(verdict, sentence)] * bool(verdict)
    if verdict == "may-break":
        assert findings[0].citations[0].path == "pay.py"
