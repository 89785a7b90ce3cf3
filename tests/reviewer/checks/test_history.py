import pytest

START = """\
def charge(request, gateway):
    amount = request.amount_in_cents * request.quantity
    receipt = gateway.debit(request.card, amount)
    gateway.notify(request.customer, receipt)
    return receipt
"""
GUARD = "    if request.idempotency_key in gateway.seen('charges'):\n        return gateway.receipt(request)\n"
FIXED = START.replace("    amount =", GUARD + "    amount =")
NOTIFY = "    gateway.notify(request.customer, receipt)\n"
REORDERED = START.replace(NOTIFY, "").replace("    amount =", NOTIFY + "    amount =")
OTHER = "".join(f"value_{n} = {n}\n" for n in range(20))


def reformatted(text):
    return text.replace("'", '"').replace("seen(", "seen(\n        ").replace('"):', '",\n    ):')


# The fix's message and content, the commits after it, the change, and whether that undoes the fix.
CASES = {
    "removed": ("Fix a double charge", FIXED, [], {"a.py": START}, True),
    "a revert": ('Revert "Drop the check"', FIXED, [], {"a.py": START}, True),
    "in Chinese": ("修复重复扣款", FIXED, [], {"a.py": START}, True),
    "put back": ("Fix a double notice", START.replace(NOTIFY, ""), [], {"a.py": START}, True),
    "reordered back": ("Fix a late notice", REORDERED, [], {"a.py": START}, True),
    "through formatting": (
        "Fix a double charge",
        FIXED,
        [("Tidy", {"a.py": reformatted(FIXED)})],
        {"a.py": START},
        True,
    ),
    "through a move": (
        "Fix a double charge",
        FIXED,
        [("Add b", {"b.py": OTHER}), ("Move charge", {"a.py": "x = 1\n", "b.py": OTHER + FIXED})],
        {"b.py": OTHER + START},
        True,
    ),
    "not a fix": ("Cache receipts", FIXED, [], {"a.py": START}, False),
    "a typo's fix": ("Fix a typo", FIXED, [], {"a.py": START}, False),
    "only moved": (
        "Fix a double charge",
        FIXED,
        [],
        {"a.py": START, "b.py": f"def check(request, gateway):\n{GUARD}"},
        False,
    ),
    "only reformatted": ("Fix a double charge", FIXED, [], {"a.py": reformatted(FIXED)}, False),
    "rewritten": (
        "Fix a double charge",
        FIXED,
        [],
        {"a.py": FIXED.replace(GUARD, "    ledger.claim_once(request.token, ttl=day)\n")},
        False,
    ),
    "another line": ("Fix a double charge", FIXED, [], {"a.py": FIXED.replace(NOTIFY, "")}, False),
}


@pytest.mark.parametrize(("message", "fixed", "later", "change", "undone"), CASES.values(), ids=CASES)
def test_undone_fix(repo, open_assistant, message, fixed, later, change, undone):
    repo.commit({"a.py": START}, "Start")
    fix = repo.commit({"a.py": fixed}, message)
    for subject, files in later:
        repo.commit(files, subject)
    repo.write(change)
    findings = [finding for finding in open_assistant(repo).review().findings if finding.check == "undone-fix"]
    quoted = [(f.verdict, c.commit, c.quote) for f in findings for c in f.citations if c.kind == "commit"]
    assert quoted == [("may-break", fix, message)] * undone


@pytest.mark.parametrize(("together", "alone", "warned"), [(9, 1, True), (5, 5, False), (3, 0, False)])
def test_missing_companion(repo, open_assistant, together, alone, warned):
    for n in range(together + alone):
        repo.commit({"model.py": f"x = {n}\n"} | ({"schema.sql": f"-- {n}\n"} if n < together else {}))
    repo.write({"model.py": "x = 100\n"})
    review = open_assistant(repo).review()
    assert any(f.check == "companion" and "schema.sql" in f.title.en for f in review.findings) == warned
    assert review.affected[0].reason.en == f"changed with model.py {together} of {together + alone} times"
