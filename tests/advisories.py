"""Made-up advisories, packed as OSV packs them."""

import json
import zipfile
from datetime import UTC, datetime

from kb.osv.copies import Copies
from kb.osv.ecosystems import Ecosystem
from kb.osv.update import update


def advisory(id, ecosystem, name, *events, kind="ECOSYSTEM", versions=(), **more):
    """An event is written `fixed 1.2`."""
    ranges = [{"type": kind, "events": [dict([event.split()]) for event in events]}] if events else []
    affected = {"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges, "versions": list(versions)}
    modified = datetime.now(UTC).isoformat()
    return {"id": id, "modified": modified, "summary": f"Flaw in {name}", "affected": [affected]} | more


def pack(mirror, ecosystem, advisories):
    (mirror / ecosystem).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(mirror / ecosystem / "all.zip", "w") as archive:
        for entry in advisories:
            archive.writestr(f"{entry['id']}.json", json.dumps(entry))


def install(tmp_path, *advisories):
    """Into the home that the tests use."""
    ecosystem = Ecosystem(advisories[0]["affected"][0]["package"]["ecosystem"])
    pack(tmp_path / "mirror", ecosystem, advisories)
    copies = Copies(tmp_path / "home" / "osv", 14)
    update(copies, ecosystem, str(tmp_path / "mirror"))
    return copies
