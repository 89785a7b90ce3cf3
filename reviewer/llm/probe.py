"""Whether the configured model can be asked, found without spending a token."""

import openai

from kb.errors import Unavailable
from kb.ledger import Ledger
from kb.phrase import Phrase
from reviewer.llm.gateway import client_for, failure_of
from reviewer.llm.providers import endpoints
from reviewer.options import Options

_SECONDS = 5


def probe(options: Options) -> Phrase:
    endpoint, spent = endpoints(options, small=False)[0], Ledger(options.home).tokens_today()
    try:
        client_for(endpoint, _SECONDS).models.with_raw_response.list()
    except openai.NotFoundError:  # not every server lists its models
        pass
    except openai.APIError as error:
        raise Unavailable(failure_of(endpoint, error)) from error
    used = Phrase(
        f"{endpoint.model}: {spent:,} of {options.llm_daily_tokens:,} tokens spent today",
        f"{endpoint.model}：今日已用 {spent:,} / {options.llm_daily_tokens:,} 个 token",
    )
    if spent >= options.llm_daily_tokens:
        raise Unavailable(used)
    return used
