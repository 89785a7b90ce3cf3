"""Driving the page as a person does."""

from playwright.sync_api import expect

expect.set_options(timeout=40_000)


def visit(page, url, token=None):
    page.goto(url)
    if token:
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
    return settled(page)


def settled(page):
    expect(page.locator("#picker")).to_be_visible()
    expect(page.locator("body.busy")).to_have_count(0)
    return page


def answered(page, act):
    answers = settled(page).locator("#chat .answer")
    before = answers.count()
    act()
    expect(answers).to_have_count(before + 1)
    settled(page)
    return answers.nth(before)


def send(page, text):
    page.locator("#question textarea").fill(text)
    page.locator("#question textarea").press("Enter")


def say(page, text):
    return answered(page, lambda: send(page, text))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
