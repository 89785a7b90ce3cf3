"""The page acts on what it shows, keeps what was typed, and shows the server's present state."""

import json
import subprocess
import time

from playwright.sync_api import expect

from tests.app.browsing import answered, press, say, send, settled, visit
from tests.forge_server import Fault, ForgeServer
from tests.support import BILLING, REFUNDS, Repo, chroma_killed, eventually, signal_chroma

CURRENCY = "In which currency are amounts stored?"


def open_second_tab(page):
    return visit(page.context.new_page(), page.url)


def test_repeated_and_outdated_actions_change_only_their_target(billing, serve, page):
    billing.git("checkout", "-q", "rename")
    billing.commit({"billing/export.py": BILLING["billing/export.py"].replace("monthly_export", "export_month")})
    server = serve(billing)

    def list_waived():
        return [waiver["title"] for waiver in server.http.get("/api/waivers").json()["waivers"]]

    review = say(visit(page, server.url), "main...rename")
    expect(review.locator(".card.breaks")).to_have_count(2)
    for count in (1, 2):
        press(page.locator(".card.breaks").first, "Dismiss…")
        page.locator("#evidence").get_by_label("Why").fill("Retired")
        page.locator("#evidence form").evaluate("form => { form.requestSubmit(); form.requestSubmit(); }")
        expect(settled(page).locator(".card.breaks")).to_have_count(2 - count)
        assert len(list_waived()) == count
    page.get_by_role("button", name="Restore F1").evaluate("button => { button.click(); button.click(); }")
    expect(settled(page).locator(".card.breaks")).to_have_count(1)
    assert len(list_waived()) == 1
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.path().read_text().count(" · breaks**") == 1

    for action in ("Undo", "Retry"):
        turn_count = page.locator("#chat .answer").count()
        other_tab = open_second_tab(page)
        say(other_tab, CURRENCY)
        other_tab.close()
        press(page.locator("#chat"), action)
        expect(page.locator("#evidence")).to_contain_text("newer turns")
        expect(settled(page).locator("#chat .answer")).to_have_count(turn_count + 1)


def test_typed_text_is_kept_and_documents_have_versions(billing, serve, page, tmp_path):
    server = serve(billing)
    visit(page, server.url)
    say(page, "How tall is the Eiffel Tower?")
    press(say(page, "Who has to approve a large refund?"), "Wrong")
    evidence = page.locator("#evidence")
    expect(evidence.locator("pre").last).to_contain_text("Who has to approve a large refund?")
    assert server.http.get("/api/feedback").json()["items"] == []
    evidence.locator("textarea").fill("x" * 5001)
    press(evidence, "Send to the team")
    expect(evidence.get_by_role("alert")).to_contain_text("5,000 characters")
    expect(evidence.locator("textarea")).to_have_value("x" * 5001)

    page.get_by_role("tab", name="Feedback").click()
    tower, refund = (page.locator("#feedback .item", has_text=text) for text in ("Eiffel", "refund"))
    refund.locator("textarea").fill("Two finance")
    press(tower, "Close")
    expect(tower).to_have_count(0)
    expect(refund.locator("textarea")).to_have_value("Two finance")
    press(refund, "Send to the team")
    expect(refund).not_to_contain_text("Only you")

    page.get_by_role("tab", name="Knowledge base").click()
    for text, outcome in [
        (REFUNDS, "Added 1."),
        ("# Queue\n\nOrders travel through a Kafka topic.\n", "so this is design (2).md"),
        (REFUNDS.replace("500", "800"), "New version of design.md"),
    ]:
        (tmp_path / "design.md").write_text(text)
        page.locator("#upload input[type=file]").set_input_files(tmp_path / "design.md")
        expect(page.locator("#uploads li").last).to_contain_text(outcome)
    press(page.locator("#documents"), "design.md")
    expect(page.locator("#preview")).to_contain_text("800 euros")
    press(page.locator("#preview"), "Restore")
    expect(page.locator("#preview")).to_contain_text("500 euros")

    page.get_by_role("tab", name="Review").click()
    question = page.locator("#question textarea")
    question.fill("half a question")
    press(page, "中文")
    expect(page.get_by_role("tab", name="知识库")).to_be_visible()
    expect(question).to_have_value("half a question")
    page.route(
        "**/queue/join*", lambda route: route.abort() if CURRENCY in route.request.post_data else route.continue_()
    )
    send(settled(page), CURRENCY)
    expect(question).to_have_value(CURRENCY)
    settled(page)


def test_failed_url_of_another_repository_moves_the_whole_page(billing, serve, page, tmp_path):
    shop = Repo(tmp_path / "shop")
    shop.commit({"cart.py": "items = []\n"})
    with ForgeServer(billing, "gitlab") as forge:
        url = forge.open_request(7, "rename")
        repos = {"shop": str(shop.path), "billing": str(forge.clone(tmp_path / "clone").path)}
        server = serve(shop, **forge.env, KNOCKON_REPOS=json.dumps(repos))
        send(visit(page, server.url), f"{url}0")
        expect(page.locator("#chat .problem")).to_be_visible()
        expect(page.locator("#question textarea")).to_have_value(f"{url}0")
        expect(page.locator("#repository")).to_have_value("billing")

        (tmp_path / "refunds.md").write_text(REFUNDS)
        page.get_by_role("tab", name="Knowledge base").click()
        page.locator("#upload input[type=file]").set_input_files(tmp_path / "refunds.md")
        expect(page.locator("#documents")).to_contain_text("refunds.md")
        counts = {name: len(server.http.get(f"/api/documents?repo={name}").json()["documents"]) for name in repos}
        assert counts == {"shop": 0, "billing": 1}


def test_hung_fetch_can_be_stopped_and_slow_post_shows_progress(billing, serve, page, tmp_path):
    with ForgeServer(billing, "gitlab") as forge:
        url = forge.open_request(7, "rename")
        server = serve(forge.clone(tmp_path / "clone"), **forge.env, KNOCKON_FORGE_TIMEOUT="100")
        is_hanging = forge.hang("GET .*info/refs")
        send(visit(page, server.url), url)
        eventually(lambda: page.wait_for_timeout(1) or is_hanging.is_set())
        page.locator("#question .stop-button").click()
        expect(page.locator("#chat .problem")).to_contain_text("cancelled")

        answered(page, lambda: send(page, url))
        forge.faults.append(Fault("POST .*notes", before=lambda: time.sleep(3)))
        press(page, "Post…")
        page.get_by_role("button", name="Post this").evaluate("button => { button.click(); button.click(); }")
        expect(page.locator("#evidence h2")).to_have_text("Posting…")
        expect(page.locator("#evidence h2")).to_have_text("Posted")
        assert len(forge.comments) == 2  # the summary, and one on the changed line


def test_sign_out_ends_the_session_in_every_tab(billing, serve, page):
    server = serve(billing, KNOCKON_TOKEN="a-token")
    say(visit(page, server.url, "a-token"), CURRENCY)
    other_tab = open_second_tab(page)
    expect(other_tab.locator("#chat")).to_contain_text("euro cents")
    cookies = {"Cookie": f"knockon={page.context.cookies()[0]['value']}"}
    assert server.http.get("/api/conversations", headers=cookies).status_code == 200

    press(page, "Sign out")
    expect(other_tab.get_by_label("Token")).to_be_visible()
    assert "euro cents" not in other_tab.content()
    assert server.http.get("/api/conversations", headers=cookies).status_code == 401


def test_status_and_health_follow_chroma_and_shutdown_is_silent(billing, serve, page):
    assert billing.knockon("index").returncode == 0
    server = serve(billing, stderr=subprocess.PIPE)
    visit(page, server.url).get_by_role("tab", name="Health").click()
    vectors, warning = page.locator("#health tr", has_text="Vectors"), page.locator("#status .dot.warn")
    expect(vectors).to_contain_text("stored")

    with chroma_killed():
        expect(warning).to_be_visible(timeout=15_000)  # the keeper thread alone would take 40 seconds
        expect(vectors).to_contain_text("the vector store is down")
    expect(warning).to_have_count(0)
    expect(vectors).to_contain_text("stored")

    signal_chroma()  # and it is restarted at once
    expect(warning).to_be_visible(timeout=15_000)

    server.process.terminate()
    lines = server.process.communicate()[1].decode().splitlines()
    assert [line for line in lines if not line.startswith(("knockon is serving", "Reading files"))] == []
