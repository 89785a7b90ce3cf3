"""Running a generator inside context managers that set context variables."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager


def iterate_within[Item, Result](
    create_context: Callable[[], AbstractContextManager[object]], generator: Generator[Item, None, Result]
) -> Generator[Item, None, Result]:
    """Enter a new context around each step of `generator`, since a server resumes it on any thread."""
    try:
        while True:
            with create_context():
                try:
                    item = next(generator)
                except StopIteration as end:
                    result: Result = end.value
                    return result
            yield item
    finally:
        with create_context():
            generator.close()
