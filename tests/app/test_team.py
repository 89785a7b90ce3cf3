import json

import pytest
from playwright.sync_api import expect

from tests.app.browsing import press, say, send, visit
from tests.forge_server import ForgeServer
from tests.support import REFUNDS, Repo, eventually

TOKENS = {"KNOCKON_TOKENS": json.dumps({"ann": "token-of-ann", "bo": "token-of-bo"})}


def signed(user):
    return {"Authorization": f"Bearer token-of-{user}"}


def test_two_users_at_once_paste_share_dismiss_and_post(billing, serve, new_page, tmp_path):
    with ForgeServer(billing, "gitlab") as forge:
        url = forge.open_request(7, "rename", title="Rename the loader")
        server = serve(forge.clone(tmp_path / "clone"), **forge.env, **TOKENS)
        ann, bo = new_page(), new_page()
        ann.goto(server.url)
        ann.get_by_label("Token").fill("wrong")
        ann.keyboard.press("Enter")
        expect(ann.get_by_text("That token is not right")).to_be_visible()
        visit(ann, server.url, "token-of-ann")
        visit(bo, server.url, "token-of-bo")

        send(ann, f"{url}/diffs#note_1")
        expect(say(bo, "In which currency are amounts stored?")).to_contain_text("euro cents")
        expect(ann.locator("#chat .request")).to_contain_text("Rename the loader")
        press(ann.locator(".card.breaks"), "billing/export.py:6")
        link = ann.locator("#evidence").get_by_role("link").get_attribute("href")
        assert link.endswith(f"/blob/{billing.git('rev-parse', 'rename')}/billing/export.py#L6")
        expect(bo.locator("#conversations .entry")).to_have_count(1)

        expect(visit(bo, ann.url).get_by_role("alert")).to_contain_text("has not been shared")
        press(ann, "Share")
        expect(ann.get_by_role("button", name="Stop sharing")).to_be_visible()
        expect(visit(bo, ann.url).locator(".card.breaks")).to_be_visible()
        expect(bo.get_by_role("button", name="Undo")).to_have_count(0)

        press(ann, "Post…")
        expect(ann.locator("#evidence pre").first).to_contain_text("billing/export.py:6")
        assert forge.comments == []
        press(ann, "Post this")
        expect(ann.locator("#evidence")).to_contain_text("Posted")
        assert len(forge.comments) == 2  # the summary, and one on the changed line

        press(bo.locator(".card.breaks"), "Dismiss…")
        bo.locator("#evidence").get_by_label("Why").fill("The export is being retired")
        bo.keyboard.press("Enter")
        expect(bo.locator("#chat dl")).to_contain_text("bo: The export is being retired")
        expect(visit(ann, ann.url).locator(".card.breaks")).to_have_count(0)
        press(ann, "Restore F1")
        expect(ann.locator(".card.breaks")).to_be_visible()

        send(bo, "why F1?")  # which starts a conversation of bo's own
        expect(bo.locator("#conversations .entry")).to_have_count(2)
        expect(bo.locator("#chat")).to_contain_text("fails as soon as that line runs")
        expect(visit(ann, ann.url).locator("#chat .answer")).to_have_count(1)


def test_several_repositories_are_kept_fresh_with_documents_for_one_or_all(billing, serve, tmp_path):
    shop = Repo(tmp_path / "shop")
    shop.commit({"cart.py": "def add_to_cart(item):\n    return [item]\n"})
    repos = json.dumps({"billing": f"file://{billing.path}", "shop": str(shop.path)})
    http = serve(shop, KNOCKON_REPOS=repos, KNOCKON_FETCH_SECONDS="0.3").http

    def found(repo, query):
        return [hit["path"] for hit in http.post("/api/search", json={"repo": repo, "query": query}).json()["hits"]]

    assert "billing, shop" in http.post("/api/review", json={}).json()["detail"]
    review = http.post("/api/review", json={"repo": "billing", "change": "rename"}).json()
    assert review["findings"][0]["verdict"] == "breaks"
    billing.commit({"billing/tax.py": "def value_added_tax(amount):\n    return amount // 5\n"})
    eventually(lambda: "billing/tax.py" in found("billing", "value_added_tax"))
    assert "billing/tax.py" not in found("shop", "value_added_tax")

    http.post("/api/documents?repo=shop", files={"file": ("own.md", REFUNDS)}).raise_for_status()
    http.post("/api/documents?repo=shop&for_all=true", files={"file": ("all.md", REFUNDS + "All.")}).raise_for_status()
    assert {"own.md", "all.md"} <= set(found("shop", "refund approval"))
    assert {"own.md", "all.md"} & set(found("billing", "refund approval")) == {"all.md"}

    billing.path.rename(tmp_path / "gone")
    eventually(lambda: "fetch failed" in str(http.get("/api/repos").json()["repos"][0]["degraded"]))
    assert "billing/tax.py" in found("billing", "value_added_tax")


def test_one_sign_in_covers_everything_and_conversations_are_private(billing, serve):
    server = serve(billing, **TOKENS, KNOCKON_PROXY_HEADER="X-User", KNOCKON_HOSTS='["review.example"]')
    http, ann = server.http, signed("ann")
    for path, headers, status in [
        ("/api/documents", ann, 200),
        ("/api/documents", ann | {"Origin": server.url}, 200),
        ("/api/documents", {"X-User": "cy", "Host": "review.example"}, 200),
        ("/api/documents", [("X-User", "cy"), ("X-User", "ann")], 401),
        ("/api/documents", {"X-User": "cy", "Host": "elsewhere.example"}, 403),
        ("/api/documents", ann | {"Origin": "https://elsewhere.example"}, 403),
        ("/api/documents", {}, 401),
        ("/api/documents", signed("nobody"), 401),
        ("/config", {}, 401),
        ("/zh/config", {}, 401),
        ("/metrics", {}, 401),
        ("/healthz", {}, 200),
        (f"/gradio_api/file={billing.path}/README.md", ann, 404),
        ("/zh/gradio_api/upload", ann, 404),
    ]:
        assert http.get(path, headers=headers).status_code == status, (path, headers)

    talk = http.post("/api/ask", json={"question": "monthly_export"}, headers=ann).json()["conversation"]
    path, bo = f"/api/conversations/{talk}", signed("bo")
    assert http.get(path, headers=bo).status_code == 400
    assert http.post("/api/ask", json={"question": "why?", "conversation": talk}, headers=bo).status_code == 400
    assert http.put(f"{path}/shared", headers=ann).status_code == 204
    assert http.get(path, headers=bo).json()["turns"][0]["question"] == "monthly_export"
    assert "owner" in http.delete(path, headers=bo).json()["detail"]
    assert http.delete(f"{path}/shared", headers=ann).status_code == 204
    assert http.get(path, headers=bo).status_code == 400


@pytest.mark.parametrize(("peer", "user"), [("10.0.0.7", "cy"), ("10.0.1.7", None), ("127.0.0.1", None)])
def test_the_header_counts_only_from_the_proxy(peer, user):
    from starlette.requests import HTTPConnection

    from app.access.users import Users
    from app.settings import Settings

    users = Users(Settings(proxy_header="X-User", proxy_addresses=["10.0.0.0/24"]))
    assert users.of(HTTPConnection({"type": "http", "headers": [(b"x-user", b"cy")], "client": (peer, 1)})) == user
