"""A failure's message, fit to show. Whatever a test prints is untrusted, and may hold a secret."""

import re

from kb.secrets import mask
from reviewer.proving.runners.runner import Result

_READ = 20_000
_ESCAPES = re.compile(r"(\x1b|#x1B)\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_ERROR = re.compile(r"^(?:E {2,}(.*\S)|[ \t]*([\w.]*(?:Error|Exception)\b.*))", re.M)


def message_of(result: Result, most: int = 300) -> str:
    text = mask(_ESCAPES.sub("", result.message[:_READ].strip() or result.trace[-_READ:]))
    if not result.message.strip():
        errors = ["".join(found) for found in _ERROR.findall(text)]
        text = errors[-1] if errors else "\n".join(text.strip().split("\n")[-3:])
    text = " ".join(text.encode(errors="replace").decode().split())
    return text if len(text) <= most else text[: most - 1] + "…"
