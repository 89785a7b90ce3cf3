"""Whether an advisory's `affected` entry covers a version, by the OSV schema's rules of evaluation."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kb.osv.ecosystems import Ecosystem, semantic

Order = Callable[[str], Any]
_AT_ONE_VERSION = ("fixed", "introduced", "last_affected")  # so that a range may start where another ends


@dataclass(frozen=True)
class Match:
    fixed: str  # empty if no fix is known


def match(ecosystem: Ecosystem, version: str, affected: dict[str, Any]) -> Match | None:
    """Raises ValueError where a version that cannot be ordered leaves the answer open."""
    doubt = None
    for span in affected.get("ranges") or []:
        if order := {"SEMVER": semantic, "ECOSYSTEM": ecosystem.ordered}.get(span.get("type")):
            try:
                if found := _in_range(order(version), span.get("events") or [], order):
                    return found
            except ValueError as error:
                doubt = error
    if any(_same(version, listed, ecosystem.ordered) for listed in affected.get("versions") or []):
        return Match("")
    if doubt:
        raise doubt
    return None


def _same(version: str, other: str, order: Order) -> bool:
    with suppress(ValueError):
        return bool(order(version) == order(other))
    return version == other


def _in_range(version: Any, listed: list[dict[str, str]], order: Order) -> Match | None:
    events = [(kind, at) for event in listed for kind, at in event.items()]
    limits = [at for kind, at in events if kind == "limit"]
    if limits and not any("*" in at or version < order(at) for at in limits):
        return None
    vulnerable = ("introduced", "0") in events  # before every version, pre-releases of 0 included
    steps = [(kind, at) for kind, at in events if kind in _AT_ONE_VERSION and (kind, at) != ("introduced", "0")]
    for kind, at in sorted(steps, key=lambda step: (order(step[1]), _AT_ONE_VERSION.index(step[0]))):
        if version < order(at) or (kind == "last_affected" and version == order(at)):
            if vulnerable and kind != "introduced":
                return Match(at if kind == "fixed" else "")
        else:
            vulnerable = kind == "introduced"
    return Match("") if vulnerable else None
