"""Cases as text. Files open with `== path`; a line that starts with `-` or `+` is in only the base or the head, and
one that ends with `#!` must be cited. A case with no `#!` must stay silent."""

import re

import pytest


def cases(text):
    parts = re.split(r"^### (.*)\n", text, flags=re.M)[1:]
    return [pytest.param(*_read(body), id=name) for name, body in zip(parts[::2], parts[1::2], strict=True)]


def _read(body):
    before, after, expected = {}, {}, set()
    parts = re.split(r"^== (.*)\n", body, flags=re.M)[1:]
    for paths, text in zip(parts[::2], parts[1::2], strict=True):
        old_path, _, new_path = paths.partition(" -> ")
        lines = text.rstrip("\n").split("\n")
        old, new = ([line[line[:1] in "+-" :] for line in lines if not line.startswith(other)] for other in "+-")
        expected |= {f"{new_path or old_path}:{n}" for n, line in enumerate(new, 1) if line.endswith("#!")}
        if old:
            before[old_path], after[old_path] = _text(old), None
        if new:
            after[new_path or old_path] = _text(new)
    return before, after, expected


def _text(lines):
    return "".join(line.removesuffix("#!").rstrip() + "\n" for line in lines)


def check(review, expected, verdict, *names):
    """The named checks give exactly one finding, with this verdict and citing the expected lines, or else none."""
    findings = [finding for finding in review.findings if finding.check in names]
    assert [finding.verdict for finding in findings] == [verdict] * bool(expected), [f.title.en for f in findings]
    cited = {f"{c.path}:{c.start_line}" for f in findings for c in f.citations if not c.commit}
    assert expected <= cited
    if verdict != "breaks" or not expected:
        assert not review.reaches("breaks"), [finding.title.en for finding in review.findings]
