"""A digest of the credentials that a rule's finding cites, so that its waiver lapses when one is replaced."""

import hashlib
import secrets
from functools import lru_cache

from indexer.checkout import Checkout
from indexer.git.repository import GitError
from kb.secrets import MASK
from reviewer.findings import Finding
from reviewer.rules.credentials import find_credentials

_SALT_BYTES = 8
_DIGEST_BYTES = 4  # a replacement goes unnoticed once in 2**32, and a search of a larger space finds false preimages
_SCRYPT_COST = 2**14  # 16 MiB of memory for each guess


def read_cited_credentials(checkout: Checkout, finding: Finding, head: str) -> tuple[str, ...] | None:
    """Return None if commit `head` is unavailable. Whole files are read, since a private key is cited by one line."""
    if finding.check != "rule":
        return ()
    paths = {cited.path for cited in finding.citations if MASK in cited.quote and not (cited.commit or cited.team)}
    try:
        texts = [checkout.snapshot(head).text(path) or "" for path in paths]
    except GitError:
        return None
    return tuple(sorted({value for text in texts for value in find_credentials(text)}))


def create_digest(credentials: tuple[str, ...]) -> str:
    return _compute_digest(credentials, secrets.token_hex(_SALT_BYTES))


def matches_digest(credentials: tuple[str, ...], digest: str) -> bool:
    return _compute_digest(credentials, digest[: 2 * _SALT_BYTES]) == digest


@lru_cache(maxsize=64)
def _compute_digest(credentials: tuple[str, ...], salt: str) -> str:
    data = repr(credentials).encode()
    return salt + hashlib.scrypt(data, salt=salt.encode(), n=_SCRYPT_COST, r=8, p=1, dklen=_DIGEST_BYTES).hex()
