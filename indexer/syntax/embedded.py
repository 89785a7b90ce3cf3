"""Code that a file's suffix does not announce: scripts with a shebang, components, and other languages' importers."""

import json
import posixpath
import re

from indexer.syntax.language import Language
from indexer.syntax.languages import language_for

_SHEBANG = re.compile(r"#!.*?\b(?:(python|pypy|uv run)|(ts-node|tsx|deno|bun)|(node))(?:js|[\d.]*)\b")
_SHEBANG_SUFFIXES = (".py", ".ts", ".js")  # by group of `_SHEBANG`
_COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
_SCRIPT = re.compile(
    rb"""\A\s*---\n(?P<frontmatter>.*?)^---|<!--.*?(?:-->|\Z)"""
    rb"""|<script(?=[\s>])(?![^>]*json)(?:"[^"]*"|'[^']*'|[^>"'])*+>(?P<script>.*?)(?:</script|\Z)""",
    re.S | re.M,
)
_SCRIPT_LANGUAGE = re.compile(r"""<script\b[^>]*\blang=["']?(tsx?)\b""")
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_IMPORTER_SUFFIXES = {
    "python": ".ipynb .pyx .pxd .pxi .qmd .sage .ipy .mojo",
    "ecmascript": ".vue .svelte .astro .marko .riot .coffee .gjs .gts .civet .imba",
    "java": ".kt .kts .scala .sc .groovy .gradle .clj .cljc .aj .jsp",
    "c": ".m .mm .cu .cuh .hip .ino .inl .ipp .tpp .tcc .inc .c++ .cppm .ixx .y .yy .l .pyx .pxd .swift .zig",
    "go": ".templ",
}
_FAMILIES_BY_SUFFIX = {
    suffix: frozenset(family for family, suffixes in _IMPORTER_SUFFIXES.items() if suffix in suffixes.split())
    for suffix in " ".join(_IMPORTER_SUFFIXES.values()).split()
}


def get_importable_families(path: str) -> frozenset[str]:
    """The language families whose definitions a file can use, although no grammar reads all of it."""
    return _FAMILIES_BY_SUFFIX.get(path[path.rfind(".") :].lower(), frozenset())


def is_source_path(path: str) -> bool:
    return bool(language_for(path) or get_importable_families(path))


def is_component(path: str) -> bool:
    """A Vue, Svelte or Astro file, whose scripts are parsed and whose markup is not."""
    return path.lower().endswith(_COMPONENT_SUFFIXES)


def may_embed_code(path: str) -> bool:
    """Whether `detect_language` needs the file's text."""
    return is_component(path) or posixpath.splitext(path)[1] in ("", ".cgi", ".fcgi", ".wsgi")


def detect_language(path: str, text: str) -> Language | None:
    if is_component(path):
        declared = _SCRIPT_LANGUAGE.search(text)
        default_suffix = "ts" if path.lower().endswith(".astro") else "js"
        return language_for(f".{declared[1] if declared else default_suffix}")
    if path.endswith(".wsgi"):
        return language_for(".py")
    if may_embed_code(path) and (shebang := _SHEBANG.match(text, 0, 200)) and shebang.lastindex:
        return language_for(_SHEBANG_SUFFIXES[shebang.lastindex - 1])
    return language_for(path)


def blank_markup(source: bytes) -> bytes:
    """Replace all but a component's scripts with spaces, keeping every offset and line number."""
    result = bytearray(source.translate(_BLANK))
    for match in _SCRIPT.finditer(source):
        if match.lastgroup:
            start, end = match.span(match.lastgroup)
            result[start:end] = source[start:end]
    return bytes(result)


def extract_unparsed_code(path: str, text: str) -> str:
    """A component's markup, a notebook's code cells, or else the whole `text`."""
    if is_component(path):
        markup = _SCRIPT.sub(lambda match: match[0].translate(_BLANK), text.encode(errors="replace"))
        return markup.decode(errors="replace")
    if path.lower().endswith(".ipynb"):
        try:
            cells = json.loads(text)["cells"]
            return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        except ValueError, LookupError, TypeError, RecursionError:
            return text.replace("\\n", "\n")
    return text
