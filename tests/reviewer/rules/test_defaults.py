import pytest

from indexer.git.diff import FileChange, Hunk
from reviewer.rules.loading import default_rules
from reviewer.rules.matching import introduced
from reviewer.rules.patterns import fault_of
from tests.support import cited

SQL, SHELL, TLS = "sql-injection", "shell-injection", "tls-unverified"
SETTINGS = {
    "go": "package a\nfunc f() {\n%s\n}",
    "java": "class A { void f() {\n%s\n} }",
    "rs": "fn f() {\n%s\n}",
    "c": "void f() {\n%s\n}",
    "cpp": "void f() {\n%s\n}",
}
NODE = "import { exec, execSync } from 'node:child_process'\n"
CASES = [
    ("a.py", 'db.execute(f"SELECT * FROM t WHERE id = {uid}")', SQL),
    ("a.py", "q = \"DELETE FROM t WHERE n = '%s'\" % name", SQL),
    ("a.py", 'q = "UPDATE t SET n = {}".format(name)', SQL),
    ("a.py", 'q = "SELECT a FROM t WHERE n = \'" + name + "\'"', SQL),
    ("a.py", 'q = ("SELECT a FROM t "\n  f"WHERE n LIKE \'%{name}%\'")', SQL),
    ("a.py", 'db.execute("SELECT * FROM t WHERE id = %s", (uid,))', None),
    ("a.py", 'db.execute(f"SELECT * FROM {table} WHERE id = ?", (uid,))', None),
    ("a.py", 'db.execute(f"SELECT * FROM t WHERE id IN ({marks}) AND k = {KIND}", ids)', None),
    ("a.py", 'q = "SELECT * FROM %s WHERE id = %%s" % table', None),
    ("a.py", '# db.execute(f"SELECT * FROM t WHERE id = {uid}")', None),
    ("tests/test_a.py", 'db.execute(f"SELECT * FROM t WHERE id = {uid}")', None),
    ("examples/a.py", 'db.execute(f"SELECT * FROM t WHERE id = {uid}")', None),
    ("a.tsx", "db.query(`SELECT * FROM t WHERE id = ${id}`)", SQL),
    ("a.js", "db.query('SELECT * FROM t WHERE id = ' + id)", SQL),
    ("a.ts", "sql`SELECT * FROM t WHERE id = ${id}`", None),
    ("a.go", "db.Query(fmt.Sprintf(\"SELECT a FROM t WHERE n = '%s'\", n))", SQL),
    ("a.go", 'db.Query(fmt.Sprintf("SELECT a FROM t WHERE n = %d", n))', None),
    ("A.java", 's.executeQuery("SELECT a FROM t WHERE n = " + n);', SQL),
    ("A.java", 's.prepare("SELECT a FROM t " + "WHERE n = ?");', None),
    ("a.rs", 'query(&format!("SELECT a FROM t WHERE n = {n}"));', SQL),
    ("a.rs", 'query(&format!("SELECT a FROM {t} WHERE n = $1"));', None),
    ("a.py", 'subprocess.run(f"ls {folder}", shell=True)', SHELL),
    ("a.py", 'os.system("ls " + folder)', SHELL),
    ("a.py", 'subprocess.run(f"ls {shlex.quote(folder)}", shell=True)', None),
    ("a.py", 'subprocess.run("ls | wc", shell=True, cwd=f"{folder}/a")', None),
    ("a.py", 'subprocess.run(["ls", f"{folder}"], shell=False)', None),
    ("a.ts", NODE + "execSync(`ls ${folder}`)", SHELL),
    ("a.ts", NODE + "pattern.exec(`ls ${folder}`)", None),
    ("a.go", 'exec.Command("sh", "-c", "ls "+folder)', SHELL),
    ("a.go", 'exec.Command("ls", "--dir="+folder)', None),
    ("A.java", 'Runtime.getRuntime().exec("ls " + folder);', SHELL),
    ("a.py", "requests.get(url, verify=False)", TLS),
    ("a.py", "context.verify_mode = ssl.CERT_NONE", TLS),
    ("a.py", "archive.load(path, verify=False)", None),
    ("a.py", "if insecure:\n    context.verify_mode = ssl.CERT_NONE", None),
    ("a.js", "new Agent({ rejectUnauthorized: false })", TLS),
    ("a.js", "new Agent({ rejectUnauthorized: strict })", None),
    ("a.go", "c := &tls.Config{InsecureSkipVerify: true}", TLS),
    ("a.go", "c := &tls.Config{InsecureSkipVerify: true, VerifyConnection: pin}", None),
    ("a.go", 'switch option {\ncase "insecure":\nc.InsecureSkipVerify = true\n}', None),
    ("webtest/a.go", "c.InsecureSkipVerify = true", None),
    ("latest/a.go", "c.InsecureSkipVerify = true", TLS),
    ("A.java", "b.setSSLHostnameVerifier(NoopHostnameVerifier.INSTANCE);", TLS),
    ("a.rs", "b.danger_accept_invalid_certs(true).build();", TLS),
    ("a.rs", "b.danger_accept_invalid_certs(false).gzip(true);", None),
    ("a.rs", "}\n#[cfg(test)]\nmod tests {\nfn t() { b.danger_accept_invalid_certs(true); }", None),
    ("a.c", "curl_easy_setopt(h, CURLOPT_SSL_VERIFYPEER, 0L);", TLS),
    ("a.cpp", "curl_easy_setopt(h, CURLOPT_SSL_VERIFYPEER, 0L);", TLS),
    ("a.c", "curl_easy_setopt(h, CURLOPT_SSL_VERIFYPEER, 1L);", None),
]
TOKEN = "ghp_" + "q7Rk2mZp9Lw4Vb8Nc3Hy6Tj5Fd1Gs0Ua"
PASSWORD = "r8Kq" + "2vLm9Zt4"
KEY = "-----BEGIN PRIVATE KEY-----\n" + "MIIEv9QIBA3DANBg7kqhkiG\n" * 3 + "-----END PRIVATE KEY-----\n"


def test_the_defaults_are_sound_and_never_claim_proof():
    assert [fault_of(syntax) for rule in default_rules() for syntax in rule.shapes if fault_of(syntax)] == []
    assert {rule.verdict for rule in default_rules()} == {"may-break"}


@pytest.mark.parametrize(("path", "code", "expected"), CASES)
def test_syntax(path, code, expected):
    lines = (SETTINGS.get(path.rpartition(".")[2], "%s") % code).split("\n")
    file = FileChange(None, path, "000000", "100644", [], lines, [Hunk(range(1, 1), range(1, len(lines) + 1))])
    found = [rule.id for rule in default_rules() if rule.shapes for _ in introduced(rule, None, None, [file])]
    assert found == [expected] * bool(expected)


def test_real_credentials_are_flagged_and_never_shown(review_of):
    before = {"rotated.py": f'password = "{PASSWORD[::-1]}"\n', "from.py": 'x = 1\nsecret = "z9Yx8Wv7Ut6Sr"\n'}
    real = {
        "a.py": f'TOKEN = "{TOKEN}"\n',
        "b.yml": f"db: postgres://app:{PASSWORD}@db.internal/app\n",
        "c.pem": KEY,
        "rotated.py": f'password = "{PASSWORD}"\n',
    }
    near_misses = {
        "from.py": "x = 1\n",
        "to.py": 'y = 2\nz = 3\nsecret = "z9Yx8Wv7Ut6Sr"\n',
        "tests/conftest.py": f'TOKEN = "{TOKEN}"\n',
        ".env.example": f"TOKEN={TOKEN}\n",
        "d.py": 'password = "changeme"\nkey = "AKIA' + 'IOSFODNN7EXAMPLE"\nshown = "[masked]"\n',
        "e.yml": f"db: postgres://app:{PASSWORD}@localhost/app\ntoken: ${{{{ secrets.TOKEN }}}}\n",
    }
    review = review_of(before, real | near_misses)
    assert cited(review, "may-break") == {"a.py:1", "b.yml:1", "c.pem:2", "rotated.py:1"}
    assert not any(secret in review.model_dump_json() for secret in (TOKEN, PASSWORD, "MIIEv9"))
