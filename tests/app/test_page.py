from playwright.sync_api import expect

from app.evaluation.scripted_model import HANG
from tests.app.browsing import answered, press, say, send, settled, visit
from tests.support import REFUNDS, chroma_killed, eventually

CURRENCY = "In which currency are amounts stored?"


def test_the_main_journey(billing, serve, page, tmp_path):
    assert billing.knockon("index").returncode == 0
    server, requested = serve(billing), []
    page.on("request", lambda request: requested.append(request.url))
    visit(page, server.url)
    expect(page.locator("#status")).to_contain_text(f"Indexed at {billing.git('rev-parse', '--short=7', 'HEAD')}")

    review = answered(page, lambda: press(page.locator("#welcome"), "rename"))
    card, evidence = review.locator(".card.breaks"), page.locator("#evidence")
    expect(card).to_contain_text("fetch_invoice")
    expect(evidence.locator(".node.user.broken")).to_contain_text("monthly_export")
    expect(evidence.locator(".node.test")).to_contain_text("test_monthly_export")
    press(card, "billing/export.py:6")
    expect(evidence.locator(".marked")).to_contain_text("client.fetch_invoice(row.id, timeout=30)")
    card.get_by_role("button", name="F1").press("Enter")
    expect(evidence.locator(".hunk .removed")).to_contain_text("def fetch_invoice")

    expect(answered(page, lambda: press(card, "Why?"))).to_contain_text("fails as soon as that line runs")
    expect(answered(page, lambda: press(card, "Callers"))).to_contain_text("billing/charge.py:8")

    (tmp_path / "refunds.md").write_text(REFUNDS)
    (tmp_path / "picture.md").write_bytes(b"\0\1\2")
    page.get_by_role("tab", name="Knowledge base").click()
    page.locator("#upload input[type=file]").set_input_files([tmp_path / "refunds.md", tmp_path / "picture.md"])
    expect(page.locator("#uploads .degraded")).to_contain_text("picture.md")
    expect(page.locator("#documents")).to_contain_text("Ready")
    press(page.locator("#documents"), "refunds.md")
    expect(page.locator("#preview")).to_contain_text("two finance managers")
    page.get_by_role("tab", name="Review").click()
    expect(say(page, "Who has to approve a large refund?")).to_contain_text("refunds.md, Refunds > Approval")

    expect(say(page, "How tall is the Eiffel Tower?").locator(".refused")).to_contain_text("I found nothing")

    with chroma_killed():
        answer = say(page, CURRENCY)
    expect(answer).to_contain_text("euro cents")
    expect(answer.locator(".degraded")).to_contain_text("BM25")

    page.get_by_role("tab", name="Knowledge base").click()
    press(page.locator("#documents"), "Remove")
    eventually(lambda: page.wait_for_timeout(1) or not server.http.get("/api/documents").json()["documents"])
    expect(page.locator("#documents")).to_contain_text("No documents yet")
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []


def test_a_conversation_survives_a_restart_with_undo_and_retry_in_step(billing, serve, page, tmp_path):
    first = serve(billing)
    visit(page, first.url)
    (tmp_path / "change.patch").write_text(billing.git("diff", "main", "rename") + "\n", encoding="utf-16")
    review = answered(page, lambda: page.locator("#patch").set_input_files(tmp_path / "change.patch"))
    expect(review.locator(".card.breaks")).to_contain_text("billing/export.py:6")
    press(say(page, CURRENCY), "Undo")
    expect(page.locator("#question textarea")).to_have_value(CURRENCY)
    expect(say(page, "who else calls it?")).to_contain_text("billing/charge.py:8")  # the focus went back too

    def stored(server):
        return server.http.get(f"/api/conversations/{page.url.partition('c=')[2]}").json()["turns"]

    before = stored(first)
    press(page.locator("#chat"), "Retry")
    eventually(lambda: page.wait_for_timeout(1) or stored(first) != before)
    assert [turn["question"] for turn in stored(first)] == ["What could this change break?", "who else calls it?"]

    first.stop()
    second = serve(billing)
    visit(page, page.url.replace(first.url, second.url))
    expect(page.locator("#chat .answer")).to_have_count(2)
    expect(say(page, "why F1?")).to_contain_text("billing/export.py:6")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert "# who else calls it?" in download.value.path().read_text()
    press(page, "Delete")
    expect(page.locator("#welcome h2")).to_be_visible()
    assert second.http.get("/api/conversations").json() == {"conversations": []}


def test_chinese_dark_and_markup_that_stays_text(repo, serve, new_page):
    markup = "<b id=made>bold</b> ![x](/picture.png) ${6*7} {{value}} $$x$$"
    repo.commit({"notes.md": f"# Banner\n\nThe maintenance banner text is {markup} on every page.\n"}, markup)
    page = visit(new_page(locale="zh-CN", color_scheme="dark"), serve(repo).url)
    expect(page.locator("#welcome")).to_contain_text("这个改动可能破坏什么？")
    expect(page.locator("#welcome")).to_contain_text(markup)
    press(page, "浅色或深色")
    expect(page.locator("body.dark")).to_have_count(0)

    answer = say(page, "What is the maintenance banner text?")
    expect(answer).to_contain_text(markup)
    answer.locator(".cite").first.click()
    expect(page.locator("#evidence .marked")).to_contain_text(markup)
    assert page.locator("#made, #chat .answer img, #evidence img").count() == 0
    press(page, "English")
    expect(page.get_by_role("tab", name="Knowledge base")).to_be_visible()
    expect(settled(page).locator("#chat .answer")).to_contain_text(markup)


def test_a_models_answer_is_shown_and_can_be_stopped(billing, serve, page, model_server):
    model_server.script = ["Amounts are euro cents [<<euro>>].", HANG]
    visit(page, serve(billing, KNOCKON_LLM_MODEL="main", KNOCKON_LLM_BASE_URL=model_server.url).url)
    answer = say(page, CURRENCY)
    expect(answer).to_contain_text("Amounts are euro cents. [1]")
    expect(answer).to_contain_text("Explained by main")

    send(page, "review branch rename")
    expect(page.locator("#chat")).to_contain_text("At work")
    page.locator("#question .stop-button").click()
    expect(page.locator("#status")).to_contain_text("Stopping")
    model_server.released.set()
    expect(page.locator("#chat .answer").last).to_contain_text("Incomplete: it was cancelled")
    expect(page.locator("#chat .card.breaks")).to_contain_text("billing/export.py:6")
