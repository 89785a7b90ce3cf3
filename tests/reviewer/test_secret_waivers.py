import pytest

from kb.errors import BadInput

PASSWORD = 'DB_PASSWORD = "Xk29fLq81Zp0Rw7v"\n'
KEY_LINES = ["-----BEGIN RSA PRIVATE" + " KEY-----", "a1B2c3D4e5F6g7H8i9J0" * 3, "Qm47vTz90Lc3Hb62nWy1" * 3, "-----END"]
PRIVATE_KEY = "\n".join(KEY_LINES) + " RSA PRIVATE KEY-----\n"


def get_secret_findings(review):
    return [finding for finding in review.findings if "committed-secret" in finding.title.en]


def dismiss_secret(assistant, review):
    [finding] = get_secret_findings(review)
    return assistant.waivers.give(finding, "ann", "A revoked credential", head=review.head)


@pytest.mark.parametrize(
    ("original", "edited", "is_waived"),
    [
        (PASSWORD, f"# Settings.\n{PASSWORD}DEBUG = False\n", True),
        (PASSWORD, PASSWORD.replace("Xk29", "Jd83"), False),
        (PRIVATE_KEY, PRIVATE_KEY.replace("Qm47", "Jd83"), False),
    ],
    ids=["moved line", "replaced password", "replaced key with the same first line"],
)
def test_a_waiver_holds_until_its_secret_is_replaced(repo, open_assistant, original, edited, is_waived):
    repo.commit({"README.md": "Shop\n"})
    repo.git("checkout", "-qb", "change")
    repo.commit({"settings.txt": original})
    assistant = open_assistant(repo)
    dismiss_secret(assistant, assistant.review("main...change"))
    assert get_secret_findings(assistant.review("main...change")) == []
    repo.commit({"settings.txt": edited})
    assert len(get_secret_findings(assistant.review("main...change"))) == (0 if is_waived else 1)


def test_an_uncommitted_secret_is_dismissed_from_a_saved_review(repo, open_assistant):
    repo.commit({"settings.txt": "DEBUG = False\n"})
    (repo.path / "settings.txt").write_text(PASSWORD)
    review = open_assistant(repo).review(None)
    assistant = open_assistant(repo)
    first = dismiss_secret(assistant, review)
    assert dismiss_secret(assistant, review).evidence != first.evidence  # each digest has its own salt
    assert get_secret_findings(assistant.review(None)) == []
    with pytest.raises(BadInput, match="does not have"):
        dismiss_secret(assistant, review.model_copy(update={"head": "1" * 40}))
