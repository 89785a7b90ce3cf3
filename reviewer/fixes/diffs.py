"""From a file's new text to a diff against its real bytes.

Checks see decoded text. Only the changed lines are taken from it, and a line is shown only if its bytes are that same
text and it holds no secret.
"""

import base64
import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from bs4.dammit import EncodingDetector, UnicodeDammit

from kb.secrets import MASK, mask
from reviewer.fixes.rewrites import NoPatch

_BINARY_LINE = 52  # bytes
_LONGEST_INSERT = 127


class FileDiff:
    def __init__(self, path: str, blob: str, data: bytes, old: str, new: str) -> None:
        self._path, self._blob = path, blob
        self._old, self._new = _lines(old), _lines(new)
        self._old_masked = _lines(mask(old))
        self._new_masked = _lines(mask(new))
        self._matcher = SequenceMatcher(None, self._old, self._new)
        self._changes = [change for change in self._matcher.get_opcodes() if change[0] != "equal"]
        self.lines = sum(max(i2 - i1, j2 - j1) for _, i1, i2, j1, j2 in self._changes)
        self._refuse_secrets()
        try:
            self._before, self._after = self._encoded(data)
        except (UnicodeError, LookupError) as error:
            raise NoPatch(f"the encoding of {path} cannot be kept", f"无法保持 {path} 的编码") from error

    def _refuse_secrets(self) -> None:
        for _, i1, i2, j1, j2 in self._changes:
            if MASK in "".join(self._old_masked[i1:i2] + self._new_masked[j1:j2]):
                place = f"{self._path}:{i1 + 1}"
                raise NoPatch(f"the patch would show a secret at {place}", f"补丁会暴露 {place} 的密钥")
            gained = set("".join(self._new[j1:j2])) - set("".join(self._old[i1:i2])) - set("\n\t")
            if any(unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp") for character in gained):
                raise NoPatch("the edit holds invisible characters", "修改中含有不可见字符")

    def _encoded(self, data: bytes) -> tuple[list[bytes], list[bytes]]:
        """Each line's bytes, before and after."""
        body, _ = EncodingDetector.strip_byte_order_mark(data)
        encoding = UnicodeDammit(data, user_encodings=["utf-8"]).original_encoding or "utf-8"
        real = _lines(body.decode(encoding))
        before = [line.encode(encoding) for line in real]
        if b"".join(before) != body or len(real) != len(self._old) or not real:
            raise UnicodeError
        after = []
        for tag, i1, i2, j1, j2 in self._matcher.get_opcodes():
            ending = next((line[-2:] for line in real[i1::-1] if line.endswith("\n")), "")
            written = (line.replace("\n", "\r\n") if ending == "\r\n" else line for line in self._new[j1:j2])
            after += before[i1:i2] if tag == "equal" else [line.encode(encoding) for line in written]
        mark = data[: len(data) - len(body)]
        return [mark + before[0], *before[1:]], [mark + line for line in after[:1]] + after[1:]

    def text(self) -> str:
        old, new = _quoted(f"a/{self._path}"), _quoted(f"b/{self._path}")
        header, tab = f"diff --git {old} {new}\n", "\t" * (" " in self._path)
        for context in (3, 2, 1):  # `git apply` takes no less
            if hunks := self._hunks(context):
                return f"{header}--- {old}{tab}\n+++ {new}{tab}\n{hunks}"
        return f"{self._for_the_reader()}{header}{self._binary()}"

    def _hunks(self, context: int) -> str | None:
        """None if a line in reach is not UTF-8, or holds a secret."""
        rows = []
        # A matcher of its own, since grouping trims the opcodes that a matcher remembers.
        for group in SequenceMatcher(None, self._old, self._new).get_grouped_opcodes(context):
            (_, i1, _, j1, _), (_, _, i2, _, j2) = group[0], group[-1]
            rows.append(f"@@ -{i1 + (i2 > i1)},{i2 - i1} +{j1 + (j2 > j1)},{j2 - j1} @@\n")
            for tag, i1, i2, j1, j2 in group:
                shown = [(" " if tag == "equal" else "-", self._before[n], self._old_masked[n]) for n in range(i1, i2)]
                shown += [("+", self._after[n], self._new_masked[n]) for n in range(j1, j2) if tag != "equal"]
                for sign, data, seen in shown:
                    if data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") != seen.encode(errors="replace"):
                        return None
                    rows.append(sign + data.decode() + "\n\\ No newline at end of file\n" * (seen[-1] != "\n"))
        return "".join(rows)

    def _for_the_reader(self) -> str:
        """Git skips these lines."""
        rows = []
        for _, i1, i2, j1, j2 in self._changes:
            rows += [f"{_quoted(self._path)}:{i1 + 1}", *(f"-{line}" for line in self._old[i1:i2])]
            rows += [f"+{line}" for line in self._new[j1:j2]]
        return "".join(f"# {row.rstrip()}\n" for row in rows)

    def _binary(self) -> str:
        """Git's delta form, which holds the new lines and only the offsets of the rest."""
        content, delta = b"".join(self._after), b"".join(self._delta())
        algorithm = "sha1" if len(self._blob) == 40 else "sha256"
        blob = hashlib.new(algorithm, b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
        rows = [
            chr(len(piece) + (ord("A") - 1 if len(piece) <= 26 else ord("a") - 27))
            + base64.b85encode(piece, pad=True).decode()
            for piece in _pieces(zlib.compress(delta), _BINARY_LINE)
        ]
        return "\n".join([f"index {self._blob}..{blob}", "GIT binary patch", f"delta {len(delta)}", *rows, "", ""])

    def _delta(self) -> Iterator[bytes]:
        starts = [0, *accumulate(map(len, self._before))]
        yield _varint(starts[-1]) + _varint(sum(map(len, self._after)))
        for tag, i1, i2, j1, j2 in self._matcher.get_opcodes():
            # The first line may have gained or lost the byte order mark.
            if tag == "equal" and self._before[i1] == self._after[j1]:
                yield b"\xff" + starts[i1].to_bytes(4, "little") + (starts[i2] - starts[i1]).to_bytes(3, "little")
            elif tag == "equal":
                raise NoPatch(f"the encoding of {self._path} cannot be kept", f"无法保持 {self._path} 的编码")
            else:
                yield from (bytes([len(p)]) + p for p in _pieces(b"".join(self._after[j1:j2]), _LONGEST_INSERT))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _quoted(path: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\{ord(found[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'
