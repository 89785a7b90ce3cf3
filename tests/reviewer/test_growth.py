"""A review's work grows linearly with the change. It is counted in function calls, which do not vary as time does."""

import cProfile

import pytest

from tests.support import Repo

FUNCTION = 'def compute_{n}(amount, rate=2):\n    return amount["price_{n}"] * rate\n\n\n'
CALLER = 'from prices import compute_{n}\n\n\ndef report_{n}():\n    return compute_{n}({{"price_{n}": 1}})\n\n\n'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    return", "    if not amount:\n        raise ValueError(amount)\n    return"),
        ("def compute_", "def calculate_"),
    ],
    ids=["a new exception", "a rename with stale callers"],
)
def test_no_function_is_called_a_quadratic_number_of_times(tmp_path, open_assistant, old, new):
    def count_calls(function_count):
        repo = Repo(tmp_path / str(function_count))
        prices = "".join(FUNCTION.format(n=n) for n in range(function_count))
        repo.commit({"prices.py": prices, "reports.py": "".join(CALLER.format(n=n) for n in range(function_count))})
        repo.write({"prices.py": prices.replace(old, new)})
        assistant = open_assistant(repo)
        with cProfile.Profile() as profile:
            review = assistant.review()
        assert len(review.findings) >= function_count
        return {entry.code: entry.callcount for entry in profile.getstats()}

    small = count_calls(60)
    large = count_calls(240)
    quadratic = [code for code, count in large.items() if count > 240 * 240 / 4 and count > 8 * small.get(code, count)]
    assert quadratic == []
