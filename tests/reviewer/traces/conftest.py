import pytest

from kb.types import silent
from reviewer.traces.replay import replay


@pytest.fixture
def replayed():
    def again(assistant, result, **how):
        trace = assistant.traces.read(result.id)
        return replay(trace, assistant.checkout.repository.root, assistant.options, silent, **how)

    return again
