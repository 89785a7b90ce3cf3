"""A use outside the code that a grammar reads is found, or makes the review incomplete."""

import json

from tests.support import cited

PYTHON = "def total(a):\n    return a\n"
SCRIPT = "export function total(a) { return a }\n"
JAVA = "package shop;\npublic class Tax { public static int total(int a) { return a; } }\n"
PYTHON_USE = "from shop.lib import total\nprint(total(1))\n"
SCRIPT_USE = "import {total} from '../src/lib.js'\ntotal(1)\n"
LIBRARIES = {
    "shop/lib.py": PYTHON,
    "src/lib.js": SCRIPT,
    "shop/Tax.java": JAVA,
    "native/tax.h": "int total(int a);\n",
}
RENAMED = {path: text.replace("total", "grand") for path, text in LIBRARIES.items()}


def make_notebook(source, cell_type="code"):
    return json.dumps({"cells": [{"cell_type": cell_type, "source": source}]})


def list_fatal_paths(review):
    return {gap.path for gap in review.unchecked if gap.fatal}


def test_a_use_is_read_whatever_its_file_is_called(review_of):
    users = {
        "ui/A.vue": f"<p>总计</p>\n<script setup lang='ts' generic='T extends A<B>'>\n{SCRIPT_USE}</script>",
        "ui/B.svelte": f"<p>it's</p>\n<script>\n{SCRIPT_USE}</script>\n",
        "ui/C.astro": f"---\n\n{SCRIPT_USE}---\n<p></p>\n",
        "bin/report": f"#!/usr/bin/env python3\n\n{PYTHON_USE}",
        "bin/publish": f"#!/usr/bin/env node\n\n{SCRIPT_USE}",
        "window.pyw": f"\n\n{PYTHON_USE}",
        "dist/publish.js": f"\n\n{SCRIPT_USE}",
        "mac.py": f"# comment\n\n{PYTHON_USE}".replace("\n", "\r"),
        "deferred.py": f"\n\nlazy {PYTHON_USE}",
    }
    review = review_of(LIBRARIES | users, RENAMED)
    assert {f"{path}:4" for path in users} <= cited(review)
    assert review.is_complete


def test_an_unparsed_use_makes_the_review_incomplete(review_of):
    users = {
        "report.ipynb": make_notebook(PYTHON_USE),
        "fast.pyx": PYTHON_USE,
        "shop/Bill.kt": "package shop\nval x = Tax.total(1)\n",
        "native/View.m": '#import "tax.h"\nint x = total(1);\n',
        "broken.py": f"def f(:\n  x = (\n{PYTHON_USE}",
        "mixed.py": "\n\n\n# comment\r" + PYTHON_USE.replace("\n", "\r"),
        "ui/Markup.vue": "<script setup>\nimport * as lib from '../src/lib.js'\n</script>\n<p>{{ lib.total(1) }}</p>",
    }
    bystanders = {
        "prose.ipynb": make_notebook(PYTHON_USE, "markdown"),
        "other.ipynb": make_notebook("total = 1\n"),
        "shop/Other.kt": "// Tax.total was here\nval total = 1\n",
        "ui/Other.vue": "<script setup>\nconst total = 1\n</script>\n<p>{{ total }}</p>\n",
        "ui/Comment.vue": f"<!-- <script>\n{SCRIPT_USE}</script> -->\n",
        "bin/shell": f"#!/bin/sh\n{PYTHON_USE}",
        "dist/lib.js": SCRIPT,
        "dist/main.js": "import {total} from './lib.js'\ntotal(1)\n",
        "unrelated.py": "def f(:\n  x = (\ntotal = 1\n",
    }
    review = review_of(LIBRARIES | users | bystanders, RENAMED)
    assert list_fatal_paths(review) == set(users)
    assert not review.reaches("breaks")


def test_a_sound_change_stays_complete_beside_unparsed_users(repo, open_assistant):
    kotlin = "package shop\nval x = Tax.total(\n  1,\n)\n"
    component = "<script setup>\nimport {total} from '../src/lib.js'\n</script>\n<p>{{ total(1) }}</p>\n"
    repo.commit(LIBRARIES | {"a.ipynb": make_notebook(PYTHON_USE), "shop/Bill.kt": kotlin, "ui/A.vue": component})
    assistant = open_assistant(repo)
    for files, expected in [
        ({"shop/lib.py": PYTHON.replace("(a)", "(a, b=0)"), "src/lib.js": SCRIPT.replace("(a)", "(a, b = 0)")}, set()),
        ({"shop/lib.py": "from shop.core import total\n", "shop/core.py": PYTHON}, set()),
        ({"shop/Tax.java": JAVA.replace("a)", "a, int b)"), "shop/Bill.kt": kotlin.replace("1,", "1, 2,")}, set()),
        ({"shop/Tax.java": JAVA, "src/lib.js": SCRIPT.replace("(a)", "(a, b)")}, {"shop/Bill.kt", "ui/A.vue"}),
    ]:
        assert list_fatal_paths(assistant.review(repo.commit(files))) == expected


def test_a_bad_new_use_of_the_project_is_found_in_any_directory(review_of):
    paths = ["shop/templates/render.py", "shop/vendor/user.py", "docs/conf.py", "bin/report", "newer.py"]
    before = {"shop/lib.py": PYTHON, "shop/vendor/LICENSE": "MIT"} | dict.fromkeys(
        paths, f"#!/bin/python\n{PYTHON_USE}"
    )
    after = {path: before[path] + "total(1, 2)\n" for path in paths}
    after["newer.py"] += "x = {**a for a in b}\n"
    after["shop/templates/scaffold.py"] = "from .models import Model\n"
    review = review_of(before, after)
    (finding,) = [finding for finding in review.findings if finding.check == "new-code"]
    assert finding.verdict == "breaks"
    assert {citation.path for citation in finding.citations} == {*paths, "shop/lib.py"}
    reasons = {gap.path: gap.reason.en for gap in review.unchecked}
    assert "only where they use this project" in reasons["shop/vendor/user.py"]
    assert "sample" in reasons["shop/templates/scaffold.py"]


def test_macros_in_sound_c_neither_break_nor_hide_a_use(review_of):
    header = "struct link {\n  int next;\n  int blocked;\n};\n"
    user = (
        '#include "link.h"\nint f(struct link *a) { return a->blocked; }\nvoid g(void) { EACH(struct b, next) { } }\n'
    )
    after = "struct link {\n  BIT(blocked);\n};\n"
    review = review_of({"link.h": header, "user.c": user}, {"link.h": after})
    assert review.is_complete
    assert not review.reaches("breaks")
