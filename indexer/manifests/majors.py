"""The major version that a version or range stands for."""

import re

from kb.osv.ecosystems import Ecosystem

Major = tuple[int, ...]  # (2,) for 2.x, and (0, 4) for 0.4.x, since before 1.0 a minor release may break

_NUMBERS = re.compile(r"\d+(?:\.\d+)*")
_CEILING = re.compile(r"<(=?)\s*v?(\d+(?:\.\d+)*)")
_FIRST_YEAR = 1990
# These raise their first number by the calendar or on every release, and mean nothing by it.
_ROUTINE = re.compile(
    r"(attrs|black|cattrs|gevent|packaging|pip|pyopenssl|setuptools|structlog|twisted|virtualenv|com\.google\.guava:guava)$"
    r"|golang\.org/x/|google\.golang\.org/(api|genproto)|@types/|types-"
)


def is_open(wanted: str) -> bool:
    """Whether a range may span several major versions, so that a lock file decides among them."""
    return bool(re.search(r"[<>|,]", wanted)) or newest_major(wanted) is None


def newest_major(wanted: str) -> Major | None:
    """The newest that it allows. None if it has no ceiling."""
    wanted = re.sub(r"(?<=[<>=])\s+", "", wanted)
    wanted = re.sub(
        r"^[\[(].*,\s*(\d[^,]*)([\])])$", lambda m: ("<=" if m[2] == "]" else "<") + m[1], wanted
    )  # Maven's
    majors = [_newest(choice.rpartition(" - ")[2].strip()) for choice in wanted.split("||")]
    return None if None in majors else max(major for major in majors if major is not None)


def is_major_move(ecosystem: Ecosystem, name: str, old: Major | None, new: Major | None) -> bool:
    if old is None or new is None or min(old[0], new[0]) >= _FIRST_YEAR or _ROUTINE.match(name):
        return False
    depth = min(len(old), len(new), 3 if ecosystem in (Ecosystem.NPM, Ecosystem.CARGO) else 2)
    return old[:depth] != new[:depth]


def _newest(wanted: str) -> Major | None:
    if ceiling := _CEILING.search(wanted):
        numbers = [int(number) for number in ceiling[2].split(".")]
        if not ceiling[1] and any(numbers):
            last = max(at for at, number in enumerate(numbers) if number)
            numbers = [*numbers[:last], numbers[last] - 1]
    elif found := re.search(rf"(?:^|[\s,])(?:[\^~]|~=|=+)?\s?v?({_NUMBERS.pattern})", wanted):
        numbers = [int(number) for number in found[1].split(".")]
    else:
        return None
    first = next((at for at, number in enumerate(numbers) if number), len(numbers))
    return None if wanted.startswith(("[", "(")) and "," in wanted else tuple(numbers[: first + 1])
