import pytest


@pytest.fixture
def with_model(billing, open_assistant, model_server):
    def opened(*script, **options):
        model_server.script += script
        return open_assistant(billing, **{"llm_model": "main", "llm_base_url": model_server.url} | options)

    return opened
