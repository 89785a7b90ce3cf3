"""The languages that knockon parses."""

from indexer.syntax.language import Language
from indexer.syntax.languages.c import C, Cpp
from indexer.syntax.languages.go import Go
from indexer.syntax.languages.java import Java
from indexer.syntax.languages.python import Python
from indexer.syntax.languages.rust import Rust
from indexer.syntax.languages.typescript import JavaScript, Tsx, TypeScript

_LANGUAGES = (Python(), TypeScript(), Tsx(), JavaScript(), Java(), Go(), Rust(), C(), Cpp())
_BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes}


def language_for(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())
