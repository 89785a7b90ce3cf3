"""Text as Markdown that does nothing. Only in code does a forge read no reference, link or command."""

import re
from itertools import groupby
from urllib.parse import quote

_HIDDEN = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIECE = re.compile(r"(?<!`)`(?P<code>[^`]+)`(?!`)|(?P<word>[!-_a-~]+|`+)|[^!-~]+")
_WORD = re.compile(r"""(?P<before>[("']*)(?P<core>.*?(?:\(\))?)(?P<after>[)"'.,;:?!]{0,4})""")
_HARMLESS = re.compile(r"(?a)[A-Za-z0-9]+(?:['-][A-Za-z]+)*|[+-]?\d+(?:[,.]\d+)?|")
_COMMIT_ID = re.compile(r"(?i)[0-9a-f]{7}")


def code(text: str) -> str:
    """On one line."""
    text = " ".join(_HIDDEN.sub(" ", text).split())
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def prose(text: str) -> str:
    """On one line. Plain words stay as they are, and anything else becomes code."""
    pieces: list[tuple[bool, str]] = []
    for piece in _PIECE.finditer(" ".join(_HIDDEN.sub(" ", text).split())):
        if word := piece["word"] and _WORD.fullmatch(piece["word"]):
            is_plain = _HARMLESS.fullmatch(word["core"]) and not _COMMIT_ID.search(word["core"])
            pieces += [(False, word["before"]), (not is_plain, word["core"]), (False, word["after"])]
        else:
            pieces.append((bool((piece["code"] or "").strip()), piece["code"] or piece[0]))
    # Two spans of code side by side would run their backticks together.
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    return "".join((code if is_code else str)("".join(text for _, text in run)) for is_code, run in runs)


def block(text: str, indent: str) -> str:
    """Fenced, inside a list item. With the indent no line begins with a slash, which GitLab may take as a command."""
    fence = _ticks(text, 3)
    return "\n".join(indent + line for line in [fence, *_HIDDEN.sub(" ", text).splitlines(), fence])


def link(text: str, url: str) -> str:
    if not url.startswith(("https://", "http://")):
        return code(text)
    return f"[{code(text)}]({quote(url, safe='%/:?=#@+')})"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
