"""Finding the value that belongs to a name: in code, configuration, markup, command lines and prose."""

import re
from collections.abc import Iterator, Sequence

from kb.detection.names import Name, Sensitivity
from kb.detection.values import Span, is_chosen_password, is_passphrase, is_random, is_secret

_WINDOW = 160  # characters read for one name, which keeps the time linear
# Printable ASCII other than a space, a quote or a backslash.
_UNQUOTED = r"[!#-&(-\[\]-_a-~]"
_ASSIGNMENT = re.compile(
    rf"""(?P<name_quote>\\?["'`])?(?:\[\d*\]|\]|\*\*)?
    (?:[ ]?[(（][^()（）\n]{{1,30}}[)）](?=\**[:：]))?                  # Password (staging):
    (?:(?::[ ]?|[ ]As[ ]|[ ])&?(?:[sS]tr|[sS]tring|bytes)\??(?=[ ]?=))?         # a type annotation
    (?:(?P<shell_default>:-(?=\S{{1,{_WINDOW}}}\}}))                      # ${{PASSWORD:-...}}
      |[ \t]{{0,40}}(?P<operator>:=|=>|\?=|<-|[=!]==?|[:=：|])(?:\*\*|__)?(?:[ ]\|)?     # an operator
      |(?P<next_cell></t[hd]>\s{{0,40}}<td>|\n[-+ \t]{{0,40}}value:)
      |(?P<element>(?:[ ][\w:]{{1,20}}="[^"\n]{{0,200}}"){{0,3}}>)(?:<!\[CDATA\[)?
      |(?P<attribute>[ ]{{1,8}}(?:value|content)=)
      |(?P<argument>[(,])(?=[ ]?[bu]?["'])
      |(?P<prose>[ ](?:is|was|to|[-–—]):?(?=[ ])|[^\x00-\x7f]{{0,6}}[是为為成][:：]?|(?=[ \t“「]))
    )
    (?P<gap>[ \t]{{0,40}})(?:\*\*(?=\S{{1,200}}\*\*)|<[a-z]{{1,10}}>)?
    (?:(?:[bru@]|\\)?(?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[ -~]){{1,4000}}?)\\?(?P=quote)
      |[“「]?(?P<bare>{_UNQUOTED}{{6,{_WINDOW}}}))""",
    re.X,
)
_NEXT_FIELD = re.compile(r"[;,&](?:[A-Za-z][a-z]+|[A-Z]{3,})[A-Za-z_.-]*=|;(?:[A-Z][a-z]+|SSL)$|</|\]\]>|\*\*$")
# The value field of a declaration, after its other fields: Terraform, CloudFormation, ARM, OpenAPI.
_VALUE_FIELD = re.compile(
    r"""["']?:?[ ]?\{?\s{1,40}
    (?:"?(?i:type|description|sensitive|nullable|noecho|scope|required|format|m..length)"?
      [ ]{0,20}[:=][^\n]{1,200}\s{1,40}){0,6}
    "?(?i:default(?:value)?|value)(?="?[ ]{0,20}[:=])""",
    re.X,
)
_LINE_END = re.compile(r"[ \t]*(?:\r?\n|\Z|[ ]#)")
_PASSPHRASE = re.compile(r"[a-z]{3,}(?:-[a-z]{3,}){2,}")
_MESSAGE_NAME = re.compile(r"(?i)forgot|invalid|wrong|confirm|enter|change|reset|show|hide|label|err|msg|message|hint")
_CLOSING_BRACKETS = {")": "(", "]": "[", "}": "{"}

# The rest of the name's line. If that leaves the value to come, also the next line that has more than markup.
_CONTEXT = re.compile(
    r"""(?:(?:</?[\w:-]+>|[^\w\n])*+|[^\n]*[:：=(|>-])\n(?:```\w*|\W)*[^\n]*
    |[^\n]*(?:\n[-+ \t]*"?[vV]alue"?:[^\n]*)?""",
    re.X,
)
_CANDIDATE = re.compile(
    rf"(?<!{_UNQUOTED})(?={_UNQUOTED}*?(?:\d|[a-z][A-Z][a-z]?[A-Z]|[A-Z]{{2}}[a-z]|[A-Za-z]{{12}}|[!#%^][A-Za-z]))"
    rf"{_UNQUOTED}{{8,}}"
)
_KEY_IN_PROSE = re.compile(r"(?<=[Tt]he )key (?:for|to|of) [\w -]{1,40}(?::| is) ")
_LINK_TO_NAME = re.compile(r" (?:as|is) (?:the|your|my|our) (?:\w+ ){0,2}\Z")
_LAST_TOKEN = re.compile(rf"""(?<!{_UNQUOTED})({_UNQUOTED}{{8,}}+)["'`]?\Z""")
_TOKEN_REST = re.compile(rf"{_UNQUOTED}*")
_TAG = re.compile(r"</?[a-z][a-z:-]{0,20}>")
_LABEL = re.compile(r"-{0,2}[a-z][a-z_.-]+[=:]|[(\[*]+(?=\w{8})")
_USER_PREFIX = re.compile(r"[a-z]{2,12}/(?=[A-Za-z]+[!@#$]?\d+[!@#$]?$)")  # ann/Summer2024
_DIGEST_CONTEXT = re.compile(
    r"(?i)(?:commit|revert\w*|sha\d*|md5|hash|digest|checksum|integrity|fingerprint|nonce|\b(?:id|uuid|in|at)|_id)\W*$"
)
_HASH_CALL = re.compile(r"""(?i) ?= ?(?:md5|sha\d*)\(["']""")  # whose argument is the password itself
_OTHER_FIELD = re.compile(
    r"(?i)\b(?!(?:values?|default|field|str|byte|md5|type|send_?keys|fill|environ|get|getenv)\b)"
    r"""[a-z_]+["']? ?(?:[=(]|:(?! \Z))"""
)
# `("ann", "...")` or `ann / ...`
_AFTER_USER_NAME = re.compile(r"""(?: ?[=:] ?)?[(\[]["'][^"']+["'], ?["']|\W{1,4}[\w.@-]+(?: / `?|[/:])""")
_MAX_VALUE_LENGTH = 10_000
_ROW_OR_PATH = re.compile(r",|^/[a-z]+/")
_VALUE_LINE_START = re.compile(r"(?i)(?:</?[\w:-]+>|value|default|\W)*+[bru]?\W?")
_NEARBY_LENGTH = 10
_NEARBY_BITS = 8.0
_DOMAIN = re.compile(r"@?(?:[a-z\d-]+\.){2,}[a-z]{2,6}")
_LETTERS = re.compile(r"[A-Za-z/.-]+")
_LETTERS_BITS = 14.0  # since names such as `PostgreSQL` abound in prose


def find_assigned_secrets(text: str, names: Sequence[Name]) -> Iterator[Span]:
    skip_end = 0
    for name in names:
        if name.end <= skip_end:
            continue
        value_field = _VALUE_FIELD.match(text, name.end)
        match = _ASSIGNMENT.match(text, value_field.end() if value_field else name.end)
        span = match and _get_secret_span(text, name, match)
        if span:
            skip_end = span[1]
            yield span
        elif match and len(_trim_value(match["bare"] or "")) == _WINDOW:  # one long token, as in minified code
            skip_end = name.end + _WINDOW // 2
        elif name.sensitivity >= Sensitivity.TOKEN or _KEY_IN_PROSE.match(text, name.start):
            if text[name.start - 1 : name.start] == " ":
                yield from _find_preceding_secret(text, name)
            for span in _find_nearby_secrets(text, name):
                skip_end = span[1] if span[1] > name.end + _WINDOW else skip_end
                yield span


def _find_preceding_secret(text: str, name: Name) -> Iterator[Span]:
    """For prose in which the value comes first: "Use ... as the password"."""
    window_start = max(0, name.start - _WINDOW)
    link = _LINK_TO_NAME.search(text, max(0, name.start - 40), name.start)
    if link and (match := _LAST_TOKEN.search(text, window_start, link.start())):
        is_chosen = name.sensitivity is Sensitivity.PASSWORD and is_chosen_password(match[1])
        if is_chosen or _is_random_in_prose(match[1]):
            yield match.span(1)


def _get_secret_span(text: str, name: Name, match: re.Match[str]) -> Span | None:
    sensitivity = name.sensitivity
    label = text[name.start : name.end]
    if match["argument"] == "," and not match["name_quote"]:
        return None
    if match["quoted"]:
        value = match["quoted"]
        if " " in value:
            is_password = sensitivity is Sensitivity.PASSWORD and not _MESSAGE_NAME.search(label)
            is_bound = match["operator"] != "|" and match["argument"] != "," and _is_binding(label, match)
            return match.span("quoted") if is_password and is_bound and is_passphrase(value) else None
        is_literal = match["quote"] != "`" and _is_binding(label, match)
        return match.span("quoted") if is_secret(value, sensitivity, is_literal) else None
    start = match.start("bare")
    is_query_parameter = text[name.start - 1 : name.start] in ("?", "&")
    value = _trim_value(match["bare"].partition("|")[0] if match["operator"] == "|" else match["bare"])
    if is_query_parameter and not is_random(value, 8, 8.0):
        value = value.partition("&")[0]
    end = start + len(value)
    if match["prose"] is not None and not label.startswith("-") and (match["prose"] or not label.isupper()):
        sensitivity = min(sensitivity, Sensitivity.SHORT_PASSWORD)
        if label.isascii() and _LETTERS.fullmatch(value) and not _is_random_in_prose(value):
            return None
    is_literal = _is_bare_literal(text, name, match, end) or _PASSPHRASE.fullmatch(value) is not None
    if not is_secret(value, sensitivity, is_literal):
        return None
    return start, _find_value_end(text, start) if len(match["bare"]) == _WINDOW else end


def _is_binding(label: str, match: re.Match[str]) -> bool:
    """Whether a quoted value is bound to the name, and does not merely follow it, as in a list of field names."""
    if match["argument"]:
        return match["argument"] == "(" and label.rpartition(".")[2].startswith(("set", "with"))
    return match["prose"] is None or label.startswith("-") or label.isupper()


def _is_bare_literal(text: str, name: Name, match: re.Match[str], end: int) -> bool:
    """Whether an unquoted value is in an XML element, a connection string, a URL query or an environment file."""
    label = text[name.start : name.end]
    preceding = text[name.start - 1 : name.start]
    if match["element"]:
        return preceding == "<" and text.startswith(("</", "]]>"), end)
    if match["operator"] == "=" and not match["gap"] and match.start("operator") == name.end:
        if preceding in (";", "?", "&") or label.startswith("-"):
            return True
        is_setting = label.isupper() or ("." in label and preceding in ("", "\n"))
        return is_setting and _LINE_END.match(text, end) is not None
    is_variable = label.isupper() and "_" in label and match["operator"] == ":"
    return is_variable and text[match.start("bare") : end].islower() and _LINE_END.match(text, end) is not None


def _find_value_end(text: str, start: int) -> int:
    """For a secret that may continue past the window."""
    token = _TOKEN_REST.match(text, start, start + _MAX_VALUE_LENGTH)
    assert token
    return start + len(_trim_value(token[0]))


def _trim_value(token: str) -> str:
    """Return `token` without the following fields and the punctuation that ends a sentence or an expression."""
    next_field = _NEXT_FIELD.search(token)
    value = token[: next_field.start()] if next_field else token
    for _ in range(4):
        last = value[-1:]
        is_unmatched = last in _CLOSING_BRACKETS and value.count(last) > value.count(_CLOSING_BRACKETS[last])
        if not is_unmatched and last not in (".", ",", ";", ":", "|"):
            break
        value = value[:-1]
    return value


def _is_random_in_prose(value: str) -> bool:
    return is_random(value, _NEARBY_LENGTH, _LETTERS_BITS if _LETTERS.fullmatch(value) else _NEARBY_BITS)


def _find_nearby_secrets(text: str, name: Name) -> Iterator[Span]:
    """Whatever the syntax, a random string that closely follows the name is taken for its value."""
    context = _CONTEXT.match(text, name.end, name.end + _WINDOW)
    assert context
    untagged = _TAG.sub(lambda tag: " " * len(tag[0]), context[0]) if "<" in context[0] else context[0]
    for candidate in _CANDIDATE.finditer(untagged):
        if candidate.start() == 0 and text[name.end - 1].isascii() and not candidate[0].startswith(":"):
            continue  # the rest of a path or an expression
        label = _LABEL.match(candidate[0])
        start = name.end + candidate.start() + (label.end() if label else 0)
        end = name.end + candidate.end()
        if user := _USER_PREFIX.match(text, start, end):
            start = user.end()
        value = _trim_value(text[start:end])
        gap = text[name.end : start]
        if _DOMAIN.fullmatch(value) or (_DIGEST_CONTEXT.search(gap[-24:]) and not _HASH_CALL.fullmatch(gap)):
            continue
        if "\n" in gap and (_ROW_OR_PATH.search(value) or not _VALUE_LINE_START.fullmatch(gap.rpartition("\n")[2])):
            continue
        is_introduced = name.sensitivity is Sensitivity.PASSWORD and not _OTHER_FIELD.search(gap)
        is_chosen = (is_introduced or _AFTER_USER_NAME.fullmatch(gap)) and is_chosen_password(value)
        is_literal = gap.endswith(('"', "'")) and is_introduced
        if is_chosen or _is_random_in_prose(value) or (is_literal and is_random(value, _NEARBY_LENGTH, _NEARBY_BITS)):
            yield start, _find_value_end(text, start) if end == name.end + _WINDOW else start + len(value)
