import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from app.mcp_server import create_mcp_server
from indexer.git.blobs import MAX_FILE_BYTES
from tests.support import BILLING, KNOCKON


@pytest.fixture
def call(billing, open_assistant):
    server = create_mcp_server(open_assistant(billing))

    def called(tool, **arguments):
        async def session():
            async with Client(server) as client:
                return await client.call_tool(tool, arguments)

        result = anyio.run(session)
        return result.is_error, result.content[0].text

    return called


def test_a_real_client_reviews_asks_and_searches_over_stdio(billing):
    command = StdioServerParameters(command=KNOCKON, args=["mcp", "--repo", str(billing.path)], env=dict(os.environ))

    async def session():
        async with Client(command) as client:

            async def text(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            assert {tool.name for tool in (await client.list_tools()).tools} == {"review", "ask", "search", "callers"}
            review = await text("review", change="rename")
            assert "F1  breaks     billing/export.py:6" in review
            assert len(review) < 2000
            talk = (await text("ask", question="why F1?", change="rename")).rpartition("conversation: ")[2]
            assert "billing/charge.py:8" in await text("ask", question="who else calls it?", conversation=talk)
            assert (await text("search", query="euro cents", kind="doc", limit=1)).startswith("README.md:")

    anyio.run(session)


def test_a_review_sees_work_done_since_the_last(billing, call):
    assert "breaks" not in call("review")[1]
    billing.write({"billing/client.py": BILLING["billing/client.py"].replace(", timeout=10", "")})
    assert "F1  breaks     The call to `fetch_invoice` at billing/export.py:6" in call("review")[1]


def test_an_incomplete_review_is_an_error(billing, call):
    billing.write({"huge.py": "x = 1\n" * (MAX_FILE_BYTES // 5)})
    failed, text = call("review")
    assert failed
    assert "incomplete" in text


def test_a_change_is_a_patch_and_never_a_path(billing, call, tmp_path):
    patch = billing.git("diff", "main", "rename") + "\n"
    (tmp_path / "change.patch").write_text(patch)
    assert "billing/export.py:6" in call("review", change=patch)[1]
    for name in (str(tmp_path / "change.patch"), "-"):
        failed, text = call("review", change=name)
        assert failed
        assert "is not a branch" in text


def test_callers_are_resolved_and_not_matched_by_text(billing, call):
    billing.write({"other.py": "def fetch_invoice():\n    pass\n\n\nfetch_invoice()\n"})
    _, text = call("callers", name="fetch_invoice", path="billing/client.py")
    assert "billing/client.py:4): 3 uses" in text
    assert "billing/export.py:6  return [client.fetch_invoice(" in text
    assert "other.py" not in text
    assert "other.py:5" in call("callers", name="fetch_invoice()")[1]
    assert "and 2 more" in call("callers", name="fetch_invoice", limit=1)[1]


def test_callers_of_a_name_that_the_change_removed(billing, call):
    billing.write({"billing/client.py": ""})
    assert "name that change" in call("callers", name="fetch_invoice")[1]
    _, text = call("callers", name="fetch_invoice", change="")
    assert "removed by the change" in text
    assert "billing/export.py:6" in text
    assert "renamed from fetch_invoice" in call("callers", name="fetch_invoice", change="rename")[1]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("ask", {"question": " "}, "empty"),
        ("ask", {"question": "why?", "conversation": "unknown"}, "conversation"),
        ("search", {"query": "x", "limit": 0}, "limit"),
        ("callers", {"name": ""}, "empty"),
        ("callers", {"name": "charge", "path": "/etc/passwd"}, "No definition"),
    ],
)
def test_bad_input_is_a_tool_error_that_names_its_cause(call, tool, arguments, cause):
    failed, text = call(tool, **arguments)
    assert failed
    assert cause in text
