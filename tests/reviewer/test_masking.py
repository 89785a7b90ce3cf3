"""Checks read the true text, and nothing that is stored, shown or sent holds a secret."""

import json
import random
import string
from pathlib import Path

import pytest

from app.reports.formats import render
from indexer.documents.batch import from_paths
from kb.secrets import MASK
from kb.types import silent
from kb.words import WordIndex
from reviewer.extras import Extras
from reviewer.findings import Patch
from tests.support import cited


def test_a_renamed_type_that_follows_a_secret_name_breaks(review_of):
    before = {
        "auth.py": "class OAuth2Token:\n    pass\n",
        "client.py": "from auth import *\n\n\nclass Client:\n    token: OAuth2Token\n",
    }
    review = review_of(before, {"auth.py": "class BearerToken:\n    pass\n"})
    assert "client.py:5" in cited(review)


def test_an_identifier_that_the_masker_takes_for_a_secret_is_still_resolved(review_of):
    before = {"keys.py": "xK29fLq81Zp0 = 1\n", "client.py": "import keys\nfrom keys import *\n\ntoken = xK29fLq81Zp0\n"}
    review = review_of(before, {"keys.py": "other = 1\n"})
    assert "client.py:4" in cited(review)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('tokenizer="cl100k_base"', 'tokenizer="o200k_base"'),
        ('password = "Xk29fLq81Zp0"', 'password = "Qm47vTz90Lc3"'),
        ('password = "correcthorse"', 'password = "batterystaple"'),
    ],
)
def test_replacing_a_value_is_a_change(review_of, old, new):
    review = review_of({"settings.py": f"{old}\n"}, {"settings.py": f"{new}\n"})
    assert review.summary.en.endswith("1 file, +1 -1")


def test_java_with_a_secret_name_parses(review_of):
    source = "class A {\n  int f(int base64Len) {\n    %s\n    return 0;\n  }\n}\n"
    review = review_of({"A.java": source % ""}, {"A.java": source % "int tokenSize=base64Len + 1;"})
    assert review.unchecked == []
    assert not review.reaches("may-break")


def test_a_syntax_error_beside_a_secret_is_reported(review_of):
    review = review_of({"a.py": "x = 1\n"}, {"a.py": 'connect(password="Xk29fLq81Zp0"))\n'})
    assert cited(review) == {"a.py:1"}


def test_the_word_index_of_the_previous_version_is_deleted(tmp_path):
    (tmp_path / "words-1.db").write_text("xk29flq81zp0")
    WordIndex(tmp_path).add(["blob"], lambda _: "text", silent)
    assert not (tmp_path / "words-1.db").exists()


class Secrets(dict):
    def __missing__(self, name):
        source = random.Random(name)
        length = 64 if name.startswith("key_line") else 18
        self[name] = "".join(source.choices(string.ascii_letters + string.digits, k=length))
        return self[name]

    def find_leaks(self, content):
        """Return the names of the secrets of which `content` holds eight consecutive characters, in any case."""
        lowercase = content.lower()
        return [
            name
            for name, secret in self.items()
            if any(secret[start : start + 8].lower().encode() in lowercase for start in range(len(secret) - 7))
        ]


BEFORE = {
    "shop/__init__.py": "",
    "shop/db.py": '''\
ADMIN_PASSWORD = "{constant}"
SIGNING_KEY = """-----BEGIN PRIVATE {key}-----
{key_line_1}
{key_line_2}
-----END PRIVATE {key}-----"""


def connect(host, password="{old_default}"):
    """Open a connection to the orders database."""
    return host, password


def check_access(user, password):
    if len(user) > 100000 and len(user) < 200000 and user != "root" or password != "{guard}":
        raise ValueError(user)
    return user


def fetch_order(order_id, api_key=None):
    return order_id
''',
    "shop/jobs.py": """\
from shop import db

SMTP_PASSWORD = "{neighbour}"
db.fetch_order(1)
db.connect("orders")
db.check_access("ann", None)
""",
    "shop/export.py": 'from shop import db\n\nEXPORT_TOKEN = "{unchanged}"\n\n\n\n\n\ndb.connect("export")\n',
    "shop/sync.py": 'from shop import db\n\ndb.connect("sync", password="{argument}")\n',
    "tests/test_db.py": 'from shop import db\n\n\ndef test_connect():\n    assert db.connect("a") == ("a", "x")\n',
    "deploy/app.yml": "orders:\n  env:\n    - name: DB_PASSWORD\n      value: {old_yaml}\n",
    ".env.production": "DB_PASSWORD={env}\nURL=https://api.internal/orders?token={query}\n",
    "package.json": '{{"dependencies": {{"a": "git+https://ci:{manifest}@git.internal/a.git#v1"}}}}\n',
    "docs/design/orders.md": (
        "# Orders database\n\nEvery job must call `fetch_order` with **Password:** {design}\n\n"
        "| Host | Password |\n|---|---|\n| orders database | {table} |\n"
    ),
}
REPLACEMENTS = {
    "{old_default}": "{new_default}",
    "{old_yaml}": "{new_yaml}",
    "{key_line_2}": "{key_line_3}",
    "#v1": "#v2",
    "def fetch_order": "def load_order",
    BEFORE["shop/db.py"].partition("def check_access(user, password):\n")[2].partition("    return")[0]: "",
}
QUESTIONS = [
    "why?",
    "show me the code",
    "how do I fix F1?",
    "who calls connect?",
    "show me SIGNING_KEY",
    "when did connect last change?",
    "What is the password of the orders database?",
    "How do I sign in to the warehouse portal?",
    "Is password={question} still valid?",
]


def create_scanner_report(message):
    location = {"physicalLocation": {"artifactLocation": {"uri": "shop/db.py"}, "region": {"startLine": 17}}}
    result = {"ruleId": "S1", "message": {"text": message}, "locations": [location]}
    return json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scan"}}, "results": [result]}]})


def test_no_output_and_no_stored_byte_holds_a_secret(repo, open_assistant, model_server, tmp_path):
    secrets = Secrets()

    def fill(template):
        return template.replace("{key}", "KEY").format_map(secrets)

    after = dict(BEFORE)
    for old, new in REPLACEMENTS.items():
        after = {path: text.replace(old, new) for path, text in after.items()}
    repo.commit({path: fill(text) for path, text in BEFORE.items()}, fill("Fix the orders password: {message}"))
    repo.git("checkout", "-qb", "change")
    repo.commit({path: fill(text) for path, text in after.items()}, fill("Rotate to password={new_message}"))
    (tmp_path / "portal.md").write_text(fill("# Warehouse portal\n\nSign in to the portal with password `{team}`.\n"))
    model_server.script += [{"claims": []}] * 30

    assistant = open_assistant(repo, llm_model="main", llm_base_url=model_server.url)
    assistant.add_documents(from_paths([tmp_path / "portal.md"]))
    report = create_scanner_report(fill("The value {unchanged} reaches this function")).encode()
    review = assistant.review("main...change", extras=Extras(fixes=True, sarif={"scan": report}))
    titles = "\n".join(finding.title.en for finding in review.findings)
    assert f'`password="{MASK}"` by default, not `"{MASK}"`' in titles
    assert f'password != "{MASK[:3]}' in titles
    assert f"The value {MASK} reaches" in titles
    assert isinstance(review.findings[0].patch, Patch)
    outputs = {
        f"{name} {language}": render(name, review, language, assistant.checkout)
        for name in ("text", "markdown", "json", "sarif", "codequality")
        for language in ("en", "zh")
    }
    outputs["search"] = assistant.search("orders database password token key", limit=50).model_dump_json()
    assert MASK in outputs["search"]

    patch = repo.git("diff", "-U0", "main...change") + "\n"
    answers = [assistant.ask("What could this break?", patch.encode()), assistant.ask("review main...change")]
    for question in QUESTIONS:
        answers.append(assistant.ask(fill(question), conversation=answers[-1].conversation))
    for index, answer in enumerate(answers):
        exchange = assistant.conversations.exchange(answer.id, "local")
        outputs[f"answer {index}"] = answer.model_dump_json()
        outputs[f"evidence {index}"] = "".join(assistant.open(exchange, c).model_dump_json() for c in answer.citations)
        outputs[f"trace {index}"] = assistant.traces.read(answer.id).model_dump_json()
    outputs["review trace"] = assistant.traces.read(review.id).model_dump_json()
    assert MASK in model_server.prompt(0)
    outputs["model requests"] = json.dumps(model_server.requests)

    contents = {name: output.encode() for name, output in outputs.items()}
    uploaded_file = (tmp_path / "portal.md").read_bytes()  # which is a record, and is kept as it came
    for path in filter(Path.is_file, (tmp_path / "home").rglob("*")):
        contents[str(path)] = path.read_bytes().replace(uploaded_file, b"")
    leaks = {name: leaked for name, content in contents.items() if (leaked := secrets.find_leaks(content))}
    assert leaks == {}
