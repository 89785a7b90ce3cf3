"""Dismissing a finding. A waiver holds while the finding's cause and the text that it quotes are the same."""

from collections import defaultdict

from indexer.checkout import Checkout
from kb.errors import BadInput
from kb.records.shelf import now
from kb.records.waivers import Waiver
from kb.secrets import MASK, mask
from reviewer.findings import Finding, Review, fingerprint, gravity
from reviewer.format_1_quotes import get_format_1_quote
from reviewer.secret_digests import create_digest, matches_digest, read_cited_credentials

_REASON_CHARACTERS = 1000
_FORMAT_2 = "2:"  # the prefix of `Waiver.evidence`, which format 1 lacks
_SEPARATOR = "/"  # in `Waiver.evidence`, before the digest of the cited credentials


class Waivers:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def all(self) -> list[Waiver]:
        return self._checkout.records.waivers.all()

    def give(self, finding: Finding, who: str, why: str, ticket: str = "", head: str | None = None) -> Waiver:
        """`head` is the commit of the finding's review. With it, the waiver lapses when a cited credential changes."""
        why, ticket = (mask(" ".join(text.encode(errors="replace").decode().split())) for text in (why, ticket))
        if not why:
            raise BadInput("Say why the finding is dismissed.")
        if len(why) + len(ticket) > _REASON_CHARACTERS:
            raise BadInput(f"The reason is longer than the limit of {_REASON_CHARACTERS:,} characters.")
        evidence = _FORMAT_2 + _evidence(finding)
        if head and (credentials := self._read_credentials(finding, head)):
            evidence += _SEPARATOR + create_digest(credentials)
        cause = {"fingerprint": finding.fingerprint, "evidence": evidence, "title": finding.title.en}
        waiver = Waiver(**cause, who=who, why=why, ticket=ticket, given=now())
        self._checkout.records.waivers.add(waiver)
        return waiver

    def withdraw(self, cause: str) -> None:
        """`cause` is the finding's fingerprint."""
        self._checkout.records.waivers.remove(cause)

    def applied(self, review: Review) -> Review:
        """With the findings that are dismissed now set apart. Ids stay as they were."""
        waivers = self.all()
        if not waivers and not review.waived:
            return review
        by_cause = {(waiver.fingerprint, _get_quote_digest(waiver)): waiver for waiver in waivers}
        format_1_waivers = defaultdict(list)  # by fingerprint, and by title
        for waiver in waivers:
            if not waiver.evidence.startswith(_FORMAT_2):
                format_1_waivers[waiver.fingerprint].append(waiver)
                format_1_waivers[waiver.title].append(waiver)
        every = []
        for finding in [*review.findings, *review.waived]:
            match = by_cause.get((finding.fingerprint, _evidence(finding)))
            if match and self._has_other_credentials(match, finding, review.head):
                match = None
            candidates = format_1_waivers[finding.fingerprint] + format_1_waivers[finding.title.en]
            if not match and candidates:
                match = self._match_format_1(finding, review.head, candidates)
            cause = match.fingerprint if match else finding.fingerprint  # by which the waiver is withdrawn
            every.append(finding.model_copy(update={"waiver": match, "fingerprint": cause}))
        every.sort(key=lambda finding: (gravity(finding), int(finding.id[1:])))
        parts = {"findings": [f for f in every if not f.waiver], "waived": [f for f in every if f.waiver]}
        return review.model_copy(update=parts)

    def _read_credentials(self, finding: Finding, head: str) -> tuple[str, ...]:
        credentials = read_cited_credentials(self._checkout, finding, head)
        if credentials is None and self._checkout.work_tree.commit() == head:  # recreates another process's draft
            credentials = read_cited_credentials(self._checkout, finding, head)
        if credentials is None:
            raise BadInput(
                f"{finding.id} cites a secret in commit {head[:12]}, which this repository does not have. "
                "Fetch the commit, or review the change again, and then dismiss the finding."
            )
        return credentials

    def _has_other_credentials(self, waiver: Waiver, finding: Finding, head: str) -> bool:
        """A stored review whose `head` is no longer available is matched by its quotes alone."""
        digest = waiver.evidence.partition(_SEPARATOR)[2]
        credentials = read_cited_credentials(self._checkout, finding, head) if digest else None
        return credentials is not None and not matches_digest(credentials, digest)

    def _match_format_1(self, finding: Finding, head: str, candidates: list[Waiver]) -> Waiver | None:
        """Format 1 masked differently. Some fingerprints hash masked text too, so a title may identify the cause."""
        quotes = [get_format_1_quote(self._checkout, citation, head) for citation in finding.citations]
        evidence = _evidence(finding, quotes)
        # A note's fingerprint also covers lines that it does not cite.
        may_hash_masked_text = finding.verdict == "note" or any(
            MASK in quote + citation.quote for quote, citation in zip(quotes, finding.citations, strict=True)
        )
        # Masking a stored document again destroys the text that the evidence digest was made from.
        cites_masked_document = any(citation.team and MASK in citation.quote for citation in finding.citations)
        for waiver in candidates:
            if waiver.fingerprint == finding.fingerprint:
                if waiver.evidence == evidence or waiver == finding.waiver:
                    return waiver
            elif cites_masked_document or (may_hash_masked_text and waiver.evidence == evidence):
                return waiver
        return None


def _get_quote_digest(waiver: Waiver) -> str:
    return waiver.evidence.removeprefix(_FORMAT_2).partition(_SEPARATOR)[0]


def _evidence(finding: Finding, quotes: list[str] | None = None) -> str:
    """Not line numbers or commit ids, which a rebase moves. `quotes` stand in for those of the citations."""
    quotes = quotes or [citation.quote for citation in finding.citations]
    quoted = [(c.kind, c.path, " ".join(quote.split())) for c, quote in zip(finding.citations, quotes, strict=True)]
    return fingerprint(finding.verdict, sorted(quoted))
