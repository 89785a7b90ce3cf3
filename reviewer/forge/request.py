"""A merge or pull request as a review holds it, and a review as it is posted."""

import re

from kb.types import Citation, Public

SUMMARY = "summary"  # the key of the summary; an inline comment's is its finding's fingerprint
_MARKER = re.compile(r"<!-- knockon:([\w-]+) -->")
_AIM_CHARACTERS = 300


def marked(key: str, body: str) -> str:
    return f"<!-- knockon:{key} -->\n\n{body.strip()}"


def key_of(body: str) -> str | None:
    """Only a marker that opens a comment counts, since one further down may be quoted."""
    found = _MARKER.match(body)
    return found[1] if found else None


class Remark(Public):
    """A comment in a request's discussion."""

    author: str
    date: str
    text: str
    url: str
    path: str = ""  # of the file that it was made on
    line: int | None = None


class Request(Public):
    """The text is empty where the forge's API could not be read."""

    url: str
    number: int
    label: str  # !412 or #412
    title: str = ""
    description: str = ""
    author: str = ""
    discussion: tuple[Remark, ...] = ()

    @property
    def aim(self) -> str:
        """The title and the opening paragraph. What follows that is mostly a template's checklist."""
        prose = re.sub(r"(?m)^[ \t]*(#+ |[-*] \[[ xX]\]).*", "", self.description).strip()
        return "\n".join([self.title, prose.partition("\n\n")[0][:_AIM_CHARACTERS]]).strip()

    def cite(self, quote: str, remark: Remark | None = None) -> Citation:
        """A quote from a remark, or else from the title or the description."""
        return Citation(
            kind="doc",
            path=self.label,
            quote=quote,
            request=True,
            url=remark.url if remark else self.url,
            author=remark.author if remark else self.author,
            date=remark.date if remark else "",
            section=f"{remark.path}:{remark.line or ''}".rstrip(":") if remark else "",
        )


class Anchor(Public):
    """A line that a change adds or removes, which is where every forge allows a comment."""

    path: str
    old_path: str
    line: int
    removed: bool = False  # if so, the line counts in the base


class InlineComment(Anchor):
    key: str
    body: str


class Posting(Public):
    summary: str
    comments: list[InlineComment]
    withdrawal: str = ""  # what replaces an earlier inline comment whose finding has gone; if empty, it stays
    resolution_request: str = ""  # follows the withdrawal where the token may not resolve the thread
    finding_bodies: dict[str, str] = {}  # for all the review's findings, by key
