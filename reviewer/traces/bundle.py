"""An audit bundle: a trace, its result and each piece of evidence, with sums that `sha256sum -c` checks."""

import hashlib
import io
import json
import zipfile

from kb.tracing.trace import Facts, Trace
from kb.types import Citation

_SUMS = "SHA256SUMS"


def bundle(trace: Trace) -> bytes:
    """The evidence is the text as it was quoted, so a bundle needs neither the repository nor the documents."""
    result = trace.result or {}
    head = result.get("head")
    files = {"trace.json": _json({name: part for name, part in trace.public().items() if name != "result"})}
    files |= {f"{trace.kind}.json": _json(result)} if result else {}
    listed = []
    for number, citation in enumerate(_cited(result), 1):
        name, quote = f"evidence/{number:03}.txt", citation.quote.encode(errors="replace")
        files[name] = quote
        source = {field: value for field, value in citation.public().items() if value and field != "quote"}
        if not (citation.team or citation.request):
            source["commit"] = citation.commit or head or trace.inputs.get("work tree")
        listed.append({"file": name, "sha256": _sha256(quote), **source})
    files["evidence.json"] = _json(listed)
    files[_SUMS] = "".join(f"{_sha256(content)}  {name}\n" for name, content in files.items()).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _cited(result: Facts) -> list[Citation]:
    review = result.get("review") or result
    citing = [result, *review.get("findings", []), *review.get("waived", [])]
    return list(dict.fromkeys(Citation(**citation) for part in citing for citation in part.get("citations", [])))


def _json(value: object) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
