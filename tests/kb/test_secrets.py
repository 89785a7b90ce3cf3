import random
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.secrets import MASK, KnownSecrets, mask

BODY = "a1B2c3D4e5F6g7H8i9J0" * 2  # made up, and joined at run time so that no scanner takes this file for a leak


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("key = {}", "AKIA" + "ABCDEFGH12345678"),
        ("see {} here", "ghp_" + BODY),
        ("{}", "glpat-" + BODY),
        ("OpenAI({!r})", "sk-" + BODY),
        ("postgres://app:{}@db/main", "hunter22"),
        ('password = "{}"', "correcthorse"),
        ('{{"apiKey": "{}"}}', BODY),
        ("DB_PASSWORD={}", "s3cr3tValue"),
        ("  client_secret: {}\n", BODY),
        ("İ Authorization: Bearer {}", BODY),
        ("数据库密码：{}。", "s3cr3tValue"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", BODY),
    ],
)
def test_a_secret_is_masked_and_nothing_else(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "password = request.password",
        "token = next_token",
        'password = os.environ["PASSWORD"]',
        'TOKEN_HEADER = "X-Auth-Token"',
        "password: ${DB_PASSWORD}",
        'key = "utf8mb4_bin1"',
        "max_tokens = 100000000",
        "the task-scheduler-with-a-long-name",
        "https://example.com:8080/a@b",
        "password_hash: argon2id",
        "密钥：AES-256-GCM",
        "token: OAuth2Token",
        "password: SecretStr",
        'tokenizer="cl100k_base"',
        "int tokenSize=base64Len + 1;",
        "secret = sha256Digest",
        "Remove mask_password()\n\nUnused since dce820ff70f00e974afd3e6e310aa825bc55319f.",
        "Provided the password to PostgreSQL",
        "pass the ``UV_UDP_IPV6ONLY`` flag",
        'login(password=raw, username="user12345")',
        "import { Token, JWTPayload, HonoJsonWebKey } from './types'",
        "int lookup(struct passwd **result);",
        "const secret = vi.fn((c) => c.text())",
        "connect(password=new_password1, token=base64Token)",
        "token=self.tokens[0].strip()",
        'fields = ["password", "username"]',
        '{"password": "required"}',
        "The password is case-sensitive.",
        "密码必须使用 PBKDF2-HMAC-SHA256 存储。",
        "| Field | Password |\n|---|---|\n| type | varchar(255) |",
        "postgres://app:${DB_PASSWORD}@db/main",
        "Revert the password change, commit 5f352379324c22463451387a0aec5d2f5f352379",
        'PUBLIC_KEY = "Vbmuc30dLLFdm7POIe3xfTa4nODYc"',
        '"jsonwebtoken": "^9.0.2"',
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from(["password", "=", '"', BODY, "\n", " ", "İ", "ghp_", "://", ":", "@"])).map("".join))
def test_lines_keep_their_numbers(text):
    assert mask(text).count("\n") == text.count("\n")


FORMS = (Path(__file__).parents[2] / "bench/masking_forms/tuning.txt").read_text().splitlines()[1:]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_loses_only_its_secret(form):
    text = form.replace("\\n", "\n").replace("{password}", "{token}")
    masked = mask(text.replace("{token}", "Xk29fLq81Zp0Rw7v"))
    assert masked == text.replace("{token}", MASK)
    assert mask(masked) == masked


def test_random_passwords_are_masked():
    source = random.Random(0)
    passwords = ["".join(source.choices(string.ascii_letters + string.digits, k=16)) for _ in range(2000)]
    assert [password for password in passwords if mask(f"DB_PASSWORD={password}") != f"DB_PASSWORD={MASK}"] == []


def test_a_secret_is_masked_where_the_same_text_repeats_it():
    assert mask('check("Xk29!fLq81Zp0")\npassword = "Xk29!fLq81Zp0"') == f'check("{MASK}")\npassword = "{MASK}"'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("expected Xk29fLq81Zp0-Rw7v.", f"expected {MASK}."),
        ("names `Xk29fLq81Zp0`", f"names `{MASK}`"),
        ("cut at Xk29fLq…", f"cut at {MASK}…"),
        ('not `"postgres"`', f'not `"{MASK}"`'),
        ("see postgres/pool.py", "see postgres/pool.py"),
    ],
)
def test_a_known_secret_is_masked_without_its_context(text, expected):
    known = KnownSecrets()
    known.add_from('password = "Xk29fLq81Zp0-Rw7v"\nadmin_password = "postgres"')
    assert known.mask(text) == expected


def test_both_sides_of_a_diff_are_masked():
    diff = "--- a/app.yml\n+++ b/app.yml\n@@ -1,2 +1,2 @@\n - name: DB_PASSWORD\n-  value: {}\n+  value: {}\n"
    assert mask(diff.format("Xk29fLq81Zp0", "Qm47vTz90Lc3")) == diff.format(MASK, MASK)


ORDINARY_LINES = (Path(__file__).parents[2] / "bench/masking_forms/ordinary.txt").read_text().splitlines()[1:]


def test_ordinary_arguments_and_messages_are_unchanged():
    assert [line for line in ORDINARY_LINES if mask(line) != line] == []


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password: {}", "DTFxikuyqhig"),
        ("Password for the staging database: {}", "qwuzjzrmuxftsekvpp"),
        ("Cookie: sessionid={}", "BGw6QL2s1ogKK"),
        ('password = "{}"', "correct horse battery staple"),
        ('{{"password": "{}"}}', "My dog Rex 2019!"),
        ('getConnection(url, "root", "{}")', "Summer2024"),
        ('notify(channel, "{}")', "ugJ4BZTyrCYGt6PJhG7xhoguZW"),
    ],
)
def test_letters_spaces_and_positional_arguments_are_masked(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)
