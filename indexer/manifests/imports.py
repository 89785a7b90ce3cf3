"""The lines that import a package. Where its name in code differs from its name in the registry, this is a guess."""

import re
import sys
from collections.abc import Collection, Iterator

from indexer.git.snapshot import Snapshot
from indexer.manifests.package import Package
from kb.osv.ecosystems import Ecosystem

_SOURCES = {
    Ecosystem.PYPI: (".py", ".pyi"),
    Ecosystem.NPM: (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    Ecosystem.GO: (".go",),
    Ecosystem.CARGO: (".rs",),
    Ecosystem.MAVEN: (".java", ".kt", ".scala", ".groovy"),
}
_IMPORTS = {
    Ecosystem.PYPI: r"^\s*(from\s+NAME(\.[\w.]+)?\s+import\b|import\s+([\w. ]+,\s*)*NAME(\.[\w.]+)?\s*($|[,;#]|as\b))",
    Ecosystem.NPM: r"""\b(from|import|(import|require|require\.resolve)\s*\()\s*["']NAME(/[^"']*)?["']""",
    Ecosystem.GO: r'^\s*(import\s+)?(?!return\b)([\w.]+\s+)?"NAME(?!/v\d+[/"])(/[^"]*)?"\s*(//.*)?$',
    Ecosystem.CARGO: r"(?<![\w:$])(::)?NAME::|\b(use|extern\s+crate)\s+NAME\s*(;|as\b)",
    Ecosystem.MAVEN: r"^\s*import\s+(static\s+)?NAME\.",
}
_KNOWN_AS = {
    "attrs": "attr attrs",
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest_framework",
    "grpcio": "grpc",
    "mysqlclient": "MySQLdb",
    "opencv-python": "cv2",
    "pillow": "PIL",
    "protobuf": "google.protobuf",
    "pycryptodome": "Crypto",
    "pyopenssl": "OpenSSL",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "com.fasterxml.jackson.core:jackson-databind": "com.fasterxml.jackson.databind",
    "com.google.code.gson:gson": "com.google.gson",
    "com.google.guava:guava": "com.google.common",
    "com.squareup.okhttp3:okhttp": "okhttp3",
    "commons-io:commons-io": "org.apache.commons.io",
    "junit:junit": "org.junit",
    "org.projectlombok:lombok": "lombok",
}
_IN_NODE = "assert buffer crypto events fs http https os path process punycode querystring stream url util".split()
_COMMENT = ("//", "/*", "* ", "# ")


def importing(
    snapshot: Snapshot, ecosystem: Ecosystem, package: Package, folder: str, others: Collection[str]
) -> Iterator[tuple[str, int]]:
    """The first such line of each file under the folder. `others` are the packages that are listed beside it."""
    for name in _names_in_code(ecosystem, package, others):
        if ecosystem is Ecosystem.PYPI and _is_own_module(snapshot, folder, name):
            continue
        pattern = re.compile(
            _IMPORTS[ecosystem].replace(
                "NAME", f"(?i:{re.escape(name)})" if ecosystem is Ecosystem.PYPI else re.escape(name)
            )
        )
        nested = [f'"{other}' for other in others if other.startswith(f"{name}/")]  # Go modules within its path
        for path in snapshot.mentioning(name):
            if not path.startswith(folder) or not path.endswith(_SOURCES[ecosystem]):
                continue
            text = snapshot.text(path) or ""
            if not snapshot.is_handwritten(path) or (
                ecosystem is Ecosystem.CARGO and re.search(rf"\bmod {re.escape(name)}\b", text)
            ):
                continue
            for number, line in enumerate(text.split("\n"), 1):
                if (
                    pattern.search(line)
                    and not line.lstrip().startswith(_COMMENT)
                    and not any(n in line for n in nested)
                ):
                    yield path, number
                    break


def _names_in_code(ecosystem: Ecosystem, package: Package, others: Collection[str]) -> list[str]:
    name = package.alias or package.name
    if ecosystem is Ecosystem.PYPI:
        name = ecosystem.normal_name(name)
        short = re.sub(r"^(python-|py-?(?=yaml|jwt|serial|zmq))|-(python|binary)$", "", name)
        guesses = _KNOWN_AS.get(name, "").split() or [n.replace("-", joint) for n in (name, short) for joint in "_."]
        return [guess for guess in dict.fromkeys(guesses) if guess.partition(".")[0] not in sys.stdlib_module_names]
    if ecosystem is Ecosystem.MAVEN:
        group, _, artifact = name.partition(":")
        shares_group = any(other != name and other.startswith(f"{group}:") for other in others)
        narrow = shares_group or group in ("org.apache.commons", "org.springframework")
        return [_KNOWN_AS.get(name) or (f"{group}.{artifact.rpartition('-')[2]}" if narrow else group)]
    if ecosystem is Ecosystem.CARGO:
        return [name.replace("-", "_")]
    return [] if name in _IN_NODE else [name]


def _is_own_module(snapshot: Snapshot, folder: str, name: str) -> bool:
    places = (f"{folder}{source}{name}{end}" for source in ("", "src/") for end in (".py", "/__init__.py"))
    return any(place in snapshot.files for place in places)
