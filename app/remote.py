"""Having the team's server do a review, since it holds the documents and waivers that this machine lacks."""

import re
from urllib.parse import urlsplit

import httpx
from pydantic import ValidationError

from indexer.git.history import read_commits
from indexer.git.repository import Repository
from kb.errors import BadInput, Unavailable
from kb.phrase import Language, Phrase
from kb.text import decode
from reviewer.assistant import Assistant
from reviewer.change_names import TWO_IDS, check_size, require_change
from reviewer.extras import NO_EXTRAS, Extras
from reviewer.findings import Review
from reviewer.forge.forges import SHORT_NAME

_TIMEOUT = httpx.Timeout(900, connect=10)  # a model's investigation can take minutes


class TeamServer:
    def __init__(self, url: str, token: str, repo: str | None = None) -> None:
        self._url, self._token, self._repo = _checked(url), token.strip(), repo
        if not re.fullmatch(r"[ -~]*", self._token):
            raise BadInput("KNOCKON_TOKEN holds a character that cannot be sent in a header.")

    def review(
        self,
        assistant: Assistant,
        change: str | bytes | None,
        with_model: bool,
        extras: Extras = NO_EXTRAS,
        language: Language = "en",
    ) -> Review:
        name, label = _for_the_server(assistant, change)
        repo = self._repo or assistant.checkout.repository.identity
        asked = {"model": with_model, "language": language, "run_tests": extras.run_tests, "fixes": extras.fixes}
        reports = {report: decode(content) for report, content in extras.sarif.items()}
        coverage = None if extras.coverage is None else decode(extras.coverage)
        reply = self._post({"change": name, "repo": repo, **asked, "sarif": reports, "coverage": coverage})
        if reply.status_code != 200:
            raise self._refusal(reply, from_local_refs=label is not None)
        try:
            review = Review.model_validate_json(reply.content)
        except ValidationError as error:
            raise self._failure("did not answer with a review", "返回的不是审查结果") from error
        if (ids := TWO_IDS.fullmatch(name)) and review.head != ids[2]:
            raise self._failure("answered with a review of another commit", "返回的是另一个提交的审查结果")
        return review.model_copy(update={"change": label}) if label else review

    def _post(self, body: dict[str, object]) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            return httpx.post(
                f"{self._url}/api/review", json=body, headers=headers, timeout=_TIMEOUT, follow_redirects=False
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise self._failure(f"did not answer ({cause})", f"没有响应（{cause}）") from error

    def _refusal(self, reply: httpx.Response, from_local_refs: bool) -> Exception:
        status = reply.status_code
        if 300 <= status < 400:
            return BadInput(f"{self._url} redirects, and a token is not sent on; give --server the final address.")
        if status == 401:
            return BadInput(f"{self._url} needs a valid token; set KNOCKON_TOKEN to one of the server's.")
        try:
            detail = " ".join(str(reply.json()["detail"]).split())[:500].rstrip(".")
        except ValueError, KeyError, TypeError:
            detail = reply.reason_phrase
        if status >= 500 or status == 429:
            return self._failure(f"failed with status {status}: {detail}", f"出错，状态码 {status}：{detail}")
        advice = " (it sees only commits that are pushed)" if from_local_refs and "commit" in detail else ""
        return BadInput(f"{self._url} refused the review: {detail}{advice}.")

    def _failure(self, en: str, zh: str) -> Unavailable:
        return Unavailable(Phrase(f"{self._url} {en}.", f"{self._url} {zh}。"))


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        plain = parts.hostname and parts.port != 0 and not ("@" in parts.netloc or parts.query or parts.fragment)
    except ValueError:
        plain = False
    if not plain or parts.scheme not in ("http", "https"):
        raise BadInput("--server takes an address like https://knockon.example.com, with no password or query.")
    return url.strip().rstrip("/")


def _for_the_server(assistant: Assistant, change: str | bytes | None) -> tuple[str, str | None]:
    """A name that means the same change there as here, and the label of local refs."""
    require_change(change)
    if isinstance(change, bytes):
        return _patch_text(change), None
    name = (change or "").strip()
    if "\n" in name:
        return change or "", None
    if re.match(r"(?i)https?://", name) or SHORT_NAME.fullmatch(name) or TWO_IDS.fullmatch(name):
        return name, None
    git, commits = assistant.checkout.repository, assistant.reviews.find(name)
    if _is_draft(git, commits.head):
        raise BadInput("The server cannot see uncommitted work; commit and push it, or send it as a patch with `-`.")
    if _is_draft(git, commits.base):  # a first commit has no base to name
        return commits.head, commits.label
    target = commits.target if commits.target and _is_pushed(git, commits.target) else commits.base
    return f"{target}...{commits.head}", commits.label


def _patch_text(patch: bytes) -> str:
    """The server reads no text as its own work tree, and one line as a ref."""
    check_size(patch)
    try:
        text = patch.decode()  # with its line ends, which may be the files' own
    except UnicodeDecodeError:
        text = decode(patch)
    if "\n" not in text.strip():
        raise BadInput("The patch is a single line, so it holds no change.")
    return text


def _is_draft(git: Repository, commit: str) -> bool:
    return any(found.is_draft for found in read_commits(git, [commit]))


def _is_pushed(git: Repository, commit: str) -> bool:
    return bool(git.answer("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"))
