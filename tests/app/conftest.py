from contextlib import ExitStack

import pytest


@pytest.fixture
def new_page(browser):
    """Each is another person's browser."""
    with ExitStack() as stack:

        def opened(**options):
            context = stack.enter_context(browser.new_context(viewport={"width": 1400, "height": 900}, **options))
            context.on("dialog", lambda dialog: dialog.accept())
            return context.new_page()

        yield opened


@pytest.fixture
def page(new_page):
    return new_page()
