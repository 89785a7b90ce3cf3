"""Reading a JUnit report."""

from collections.abc import Iterator
from xml.etree import ElementTree

from reviewer.proving.runners.runner import Result

NOT_COLLECTED = "collection failure"  # pytest's message for a file that did not load


def junit_cases(report: bytes) -> Iterator[Result]:
    """Each with its `classname` as its path, for the runner to place."""
    try:
        root = ElementTree.fromstring(report)
    except ElementTree.ParseError, LookupError, ValueError:
        return
    for case in root.iter("testcase"):
        place, name = case.get("classname", ""), case.get("name", "")
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        if problem is not None:
            yield Result(place, name, False, problem.get("message", ""), problem.text or "")
        elif name and case.find("skipped") is None:
            yield Result(place, name, True)
