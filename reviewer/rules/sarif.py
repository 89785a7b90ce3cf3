"""The part of SARIF 2.1.0 that says what a scanner found, and where."""

import json
import re
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from kb.errors import BadInput, field_problem
from kb.text import MAX_REPORT_BYTES, decode

Level = Literal["error", "warning", "note", "none"]
_BASES = 10  # how many `uriBaseId`s may build on one another


class _Part(BaseModel, alias_generator=to_camel):
    pass


class Message(_Part):
    text: str = ""
    id: str = ""
    arguments: list[str] = []


class ArtifactLocation(_Part):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class Artifact(_Part):
    location: ArtifactLocation = ArtifactLocation()


class Region(_Part):
    start_line: int | None = None
    end_line: int | None = None


class PhysicalLocation(_Part):
    artifact_location: ArtifactLocation = ArtifactLocation()
    region: Region = Region()


class Location(_Part):
    physical_location: PhysicalLocation = PhysicalLocation()


class Configuration(_Part):
    level: Level = "warning"


class Descriptor(_Part):
    id: str = ""
    short_description: Message = Message()
    default_configuration: Configuration = Configuration()
    message_strings: dict[str, Message] = {}


class Component(_Part):
    name: str = ""
    rules: list[Descriptor] = []
    global_message_strings: dict[str, Message] = {}


class Tool(_Part):
    driver: Component
    extensions: list[Component] = []


class Reference(_Part):
    id: str = ""
    index: int = -1
    tool_component: Reference | None = None


class Suppression(_Part):
    status: str = "accepted"


class Result(_Part):
    rule_id: str | None = None
    rule_index: int = -1
    rule: Reference = Reference()
    kind: str = "fail"
    level: Level | None = None
    message: Message = Message()
    locations: list[Location] = []
    suppressions: list[Suppression] | None = None
    baseline_state: str | None = None

    @property
    def is_open(self) -> bool:
        """A problem, neither suppressed nor known to be old."""
        suppressed = self.suppressions and all(entry.status == "accepted" for entry in self.suppressions)
        return self.kind not in ("pass", "notApplicable") and not suppressed and self.baseline_state in (None, "new")

    @property
    def place(self) -> PhysicalLocation:
        return self.locations[0].physical_location if self.locations else PhysicalLocation()


class Notification(_Part):
    level: Level = "warning"
    locations: list[Location] = []


class Invocation(_Part):
    execution_successful: bool = True
    tool_execution_notifications: list[Notification] = []
    tool_configuration_notifications: list[Notification] = []


class Run(_Part):
    tool: Tool
    results: list[Result] | None = None  # None: the tool did not get as far as looking
    invocations: list[Invocation] = []
    artifacts: list[Artifact] = []
    original_uri_base_ids: dict[str, ArtifactLocation] = {}

    @property
    def notifications(self) -> list[Notification]:
        lists = [(run.tool_execution_notifications, run.tool_configuration_notifications) for run in self.invocations]
        return [notification for execution, configuration in lists for notification in (*execution, *configuration)]

    @property
    def failed(self) -> bool:
        has_error = any(note.level == "error" and not note.locations for note in self.notifications)
        return self.results is None or has_error or not all(run.execution_successful for run in self.invocations)

    def rule_of(self, result: Result) -> Descriptor:
        name, index = result.rule_id or result.rule.id, max(result.rule_index, result.rule.index)
        rules = self._component(result).rules
        if 0 <= index < len(rules):
            return rules[index]
        every = (rule for component in (self.tool.driver, *self.tool.extensions) for rule in component.rules)
        return next((rule for rule in every if rule.id == name), None) or Descriptor(id=name)

    def level_of(self, result: Result) -> Level:
        return result.level or (self.rule_of(result).default_configuration.level if result.kind == "fail" else "none")

    def message_of(self, result: Result) -> str:
        rule, message = self.rule_of(result), result.message
        strings = self._component(result).global_message_strings | rule.message_strings
        text = message.text or strings.get(message.id, rule.short_description).text
        if message.arguments or not message.text:
            fills = {"{{": "{", "}}": "}"} | {f"{{{at}}}": value for at, value in enumerate(message.arguments)}
            text = re.sub(r"\{\{|\}\}|\{\d+\}", lambda found: fills.get(found[0], found[0]), text)
        return re.sub(r"\[([^][]*)\]\(\d+\)", r"\1", text)  # a link to a related location

    def path_of(self, location: ArtifactLocation) -> str:
        """As the scanner's machine knew it: absolute, or relative to a root that it did not name."""
        if not location.uri and 0 <= location.index < len(self.artifacts):
            location = self.artifacts[location.index].location
        uri = location.uri
        for _ in range(_BASES):
            base = self.original_uri_base_ids.get(location.uri_base_id)
            if not base or re.match(r"/|\w+:", uri):
                break
            uri, location = f"{base.uri.removesuffix('/')}/{uri}" if base.uri else uri, base
        path = unquote(re.sub(r"(?i)^file:(//[^/]*)?", "", uri)).replace("\\", "/")
        return f"/{path}" if re.match(r"[A-Za-z]:/", path) else path

    def _component(self, result: Result) -> Component:
        index = result.rule.tool_component.index if result.rule.tool_component else -1
        return self.tool.extensions[index] if 0 <= index < len(self.tool.extensions) else self.tool.driver


class _Log(_Part):
    version: Literal["2.1.0"]
    runs: list[Run] | None


def read_sarif(report: bytes, name: str) -> list[Run]:
    if len(report) > MAX_REPORT_BYTES:
        raise BadInput(f"Could not read {name}: it is larger than the limit of {MAX_REPORT_BYTES // 1_000_000} MB.")
    try:
        # Half of a surrogate pair is valid JSON, but cannot be stored or shown.
        data: Any = json.loads(json.dumps(json.loads(decode(report)), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"Could not read {name}: it is not JSON ({error}).") from error
    try:
        return _Log.model_validate(data).runs or []
    except ValidationError as error:
        first = error.errors()[0]
        cause = field_problem(first) if first["loc"] else "not an object"
        raise BadInput(f"Could not read {name}: it is not SARIF 2.1.0 ({cause}).") from error
