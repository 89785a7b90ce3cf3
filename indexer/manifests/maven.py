"""pom.xml, with the properties that it defines itself."""

import re
from collections.abc import Iterator

from lxml import etree

from indexer.manifests.package import Package

_PROPERTY = re.compile(r"\$\{([^}]+)\}")
_DEPTH, _LONGEST = 5, 300  # of properties within properties, and of a value


def pom(text: str) -> Iterator[Package]:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    project = etree.fromstring(text.encode(), parser)
    properties = {etree.QName(element).localname: element for element in project.iterfind("{*}properties/{*}*")}
    values = {name: (element.text or "").strip() for name, element in properties.items()}
    values["project.groupId"] = project.findtext("{*}groupId") or project.findtext("{*}parent/{*}groupId") or ""

    def expanded(value: str) -> str:
        for _ in range(_DEPTH):
            value = _PROPERTY.sub(lambda found: values.get(found[1], found[0]), value.strip()[:_LONGEST])
        return value

    for element in [*project.iterfind("{*}parent"), *project.iterfind(".//{*}dependencies/{*}dependency")]:
        group, artifact, written = (element.findtext("{*}" + tag, "") for tag in ("groupId", "artifactId", "version"))
        if not artifact:
            raise ValueError(f"the dependency at line {element.sourceline} has no artifactId")
        place = element.find("{*}version" if written else "{*}artifactId")
        if named := _PROPERTY.fullmatch(written.strip()):
            place = properties.get(named[1], place)
        wanted = "" if written.startswith("${project.") else expanded(written)
        version = re.fullmatch(r"\[?(\d[\w.+-]*)\]?", wanted)
        yield Package(
            f"{expanded(group)}:{expanded(artifact)}", place.sourceline, wanted, version[1] if version else ""
        )
