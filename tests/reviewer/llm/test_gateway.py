import threading

import pytest

from app.evaluation.scripted_model import HANG, Cut, ModelServer
from kb.errors import BadInput
from reviewer.llm.providers import PROVIDERS, endpoints
from reviewer.options import Options
from tests.support import eventually, free_port

QUESTION, ANOTHER = "In which currency are amounts stored?", "Which amounts are stored as integers?"
GOOD, WRITTEN = "Amounts are euro cents [<<euro>>].", "Amounts are euro cents. [1]"


@pytest.mark.parametrize("faults", [[429], [500, 503], [Cut("")]])
def test_a_passing_fault_is_retried(with_model, faults):
    answer = with_model(*faults, GOOD).ask(QUESTION)
    assert (answer.written, answer.degraded) == (WRITTEN, [])


@pytest.mark.parametrize(
    ("faults", "cause"), [([500] * 3, "HTTP 500"), ([429] * 3, "HTTP 429"), ([401], "HTTP 401"), ([HANG], "in time")]
)
def test_a_dead_endpoint_leaves_the_quotes_and_costs_one_wait(with_model, model_server, faults, cause):
    answer = with_model(*faults, GOOD, llm_timeout=1).ask(QUESTION)
    assert (answer.written, answer.model.tier) == ("", "code")
    assert "euro cents" in answer.text
    assert cause in answer.degraded[0].en
    assert "left to recover" in with_model().ask(ANOTHER).text
    assert len(model_server.requests) == len(faults)


def test_a_stream_cut_in_half_keeps_what_was_verified(with_model):
    answer = with_model(Cut(f"{GOOD} They are stored as")).ask(QUESTION)
    assert answer.written == WRITTEN
    assert "Incomplete: the model main broke off" in answer.text


def test_the_backup_answers_with_its_own_key(with_model):
    with ModelServer() as backup:
        backup.script = [GOOD]
        dead = {"llm_base_url": f"http://127.0.0.1:{free_port()}/v1", "llm_api_key": "main-key"}
        answer = with_model(**dead, llm_backup_model="spare", llm_backup_base_url=backup.url).ask(QUESTION)
    assert (answer.written, answer.model.models) == (WRITTEN, ["spare"])
    assert "could not be reached, so spare answered" in answer.text
    assert "main-key" not in str(backup.headers)


def test_tokens_cost_and_the_cache(with_model, model_server):
    assistant = with_model(GOOD, llm_small_model="small", llm_prices={"small": (2.0, 10.0)})
    first, second = (assistant.ask(QUESTION).model for _ in range(2))
    assert (first.models, first.prompt_tokens, first.reply_tokens, first.cost) == (["small"], 1000, 100, 0.003)
    assert (second.verified, second.prompt_tokens, len(model_server.requests)) == (1, 0, 1)


def test_tokens_are_estimated_when_usage_never_comes(with_model, model_server):
    model_server.usage = None
    assert 100 < with_model(GOOD).ask(QUESTION).model.prompt_tokens < 1000


def test_budgets(with_model, model_server):
    assistant = with_model(GOOD, GOOD, llm_conversation_tokens=1200, llm_daily_tokens=2300)
    conversation = assistant.ask(QUESTION).conversation
    assert "conversation's budget" in assistant.ask(ANOTHER, conversation=conversation).text
    assert assistant.ask(ANOTHER).written
    assert "today's budget" in assistant.ask("Are amounts stored in euro cents?").text
    assert len(model_server.requests) == 2


def test_a_long_queue_drops_to_a_cheaper_tier(with_model, model_server):
    assistant = with_model(HANG, GOOD, llm_queue=1)
    waiting = threading.Thread(target=assistant.ask, args=[ANOTHER])
    waiting.start()
    eventually(lambda: model_server.requests)
    answer = assistant.ask("Would amounts be stored in euro cents?")
    model_server.released.set()
    waiting.join()
    assert (answer.model.tier, answer.written) == ("explain", WRITTEN)
    assert "queue is long" in answer.text


def test_a_prompt_or_model_is_rolled_back_under_a_running_server(billing, serve, model_server, tmp_path):
    home = tmp_path / "home"
    (home / "prompts").mkdir(parents=True)
    (home / "prompts/explain.2.md").write_text("Newer instructions.")
    model_server.script = [GOOD, GOOD]
    server = serve(billing, KNOCKON_LLM_BASE_URL=model_server.url)
    for settings, model, prompt in [
        ('llm_model = "new"', "new", "explain.2"),
        ('llm_model = "old"\nllm_prompts = {explain = 1}', "old", "explain.1"),
    ]:
        (home / "settings.toml").write_text(settings)
        work = server.ask(QUESTION)["model"]
        assert (work["models"], work["prompts"]) == ([model], [prompt])
    assert ["Newer" in model_server.prompt(at) for at in (0, 1)] == [True, False]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://api.deepseek.com", "deepseek"),
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen"),
        ("http://localhost:11434/v1", "ollama"),
        ("http://localhost:8000/v1", "other"),
    ],
)
def test_a_provider_is_known_by_its_address(url, name):
    assert endpoints(Options(llm_model="m", llm_base_url=url), small=False)[0].provider is PROVIDERS[name]


@pytest.mark.parametrize(
    ("provider", "sent", "absent"),
    [
        ("openai", {"max_completion_tokens", "response_format"}, {"max_tokens", "temperature"}),
        ("ollama", {"max_tokens", "response_format"}, {"max_completion_tokens"}),
        ("qwen", {"enable_thinking"}, set()),
        ("other", {"max_tokens"}, {"response_format"}),
    ],
)
def test_each_provider_gets_the_fields_that_it_takes(with_model, model_server, provider, sent, absent):
    with_model({"claims": []}, llm_provider=provider).review("rename")
    request = model_server.requests[0]
    assert (sent - request.keys(), absent & request.keys()) == (set(), set())
    assert [message["role"] for message in request["messages"]] == ["system", "user"]


def test_an_unknown_provider_lists_the_known(with_model):
    with pytest.raises(BadInput, match="ollama"):
        with_model(llm_provider="olama").ask(QUESTION)


def test_an_openai_key_in_the_environment_sends_nothing(billing, model_server):
    env = {"OPENAI_API_KEY": "stray-key", "OPENAI_BASE_URL": model_server.url, "OPENAI_ORG_ID": "stray-org"}
    env["OPENAI_CUSTOM_HEADERS"] = "X-Key: stray-header\nAuthorization: Bearer stray"
    assert "euro cents" in billing.knockon("ask", QUESTION, **env).stdout
    assert "KNOCKON_LLM_BASE_URL" in billing.knockon("ask", QUESTION, KNOCKON_LLM_MODEL="m", **env).stderr
    assert model_server.requests == []

    billing.knockon("ask", QUESTION, KNOCKON_LLM_MODEL="m", KNOCKON_LLM_BASE_URL=model_server.url, **env)
    assert model_server.requests
    assert "stray" not in str(model_server.headers)
