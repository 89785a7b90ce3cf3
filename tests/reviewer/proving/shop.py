"""A project small enough to run many times."""

PRICE = "def total(net):\n    return net + 20\n"
DEARER = {"shop/price.py": PRICE.replace("20", "25")}
HARMLESS = {"shop/price.py": PRICE.replace("net + 20", "20 + net")}
TEST = "from shop.price import total\n\n\ndef test_total():\n    got = total(100)\n    assert got == 120\n"
SHOP = {"shop/__init__.py": "", "shop/price.py": PRICE, "tests/test_price.py": TEST}


def with_test(*lines):
    """The shop, with these lines at the start of its test."""
    return SHOP | {"tests/test_price.py": TEST.replace("    got", "".join(f"    {x}\n" for x in lines) + "    got", 1)}


def failures(review):
    return [finding for finding in review.findings if finding.check == "failing-test"]


def places(finding):
    return [f"{citation.path}:{citation.start_line}" for citation in finding.citations]


def gaps(review):
    return " | ".join(gap.reason.en for gap in review.unchecked if gap.reason.en.startswith("test run"))
