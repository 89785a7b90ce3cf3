import pytest

from tests.reviewer.checks.table import cases, check

CONTRACTS = """
### an environment variable
== a.py
-url = os.environ["DATABASE_URL"]
+url = os.environ["DB_URL"]
== deploy/app.yaml
env: {DATABASE_URL: x} #!
### a route, in another language
== api.py
-@app.get("/api/invoices/<id>")
+@app.get("/api/bills/<id>")
def show(id): pass
== web.ts
fetch(`/api/invoices/${id}`) #!
### a flag that goes
== cli.py
-parser.add_argument("--dry-run")
parser.parse_args()
== ci.sh
tool --dry-run #!
### a configuration key
== config.yml
-max_retries: 3
+retry_limit: 3
== a.go
package a
var n = config.Get("max_retries") #!
### an event
== a.js
-bus.emit('order.paid', order)
+bus.emit('order.settled', order)
== b.js
bus.on('order.paid', ship) #!
### a serialized field, in a template
== models.py
class User:
-    full_name = Column(String, nullable=False)
+    display_name = Column(String, nullable=False)
== page.html
<p>{{ user.full_name }}</p> #!
### a struct tag
== a.go
package a
-type U struct { ID int `json:"user_id"` }
+type U struct { ID int `json:"account_id"` }
== web.ts
const id = body.user_id #!
### a dropped column
== migrations/002.sql
+ALTER TABLE users DROP COLUMN last_login;
== report.py
QUERY = "SELECT last_login FROM users" #!
### renamed everywhere
== a.py
-url = os.environ["DATABASE_URL"]
+url = os.environ["DB_URL"]
== app.yaml
-DATABASE_URL: x
+DB_URL: x
== CHANGELOG.md
Added DATABASE_URL.
### one reader moves to another key that exists
== a.py
-n = settings["read_timeout"]
+n = settings["write_timeout"]
== app.yaml
read_timeout: 1
write_timeout: 2
### only a longer name remains
== cli.py
-parser.add_argument("--dry")
x = 1
== ci.sh
tool --dry-run
"""

MIGRATIONS = """
### sql
== db/migrations/002.sql
+DROP TABLE invoices; #!
### django
== app/migrations/0002.py
+operations = [migrations.RemoveField("user", "age")] #!
### only in the rollback
== alembic/versions/a.py
+def upgrade(): op.create_table("a")
+def downgrade(): op.drop_table("a")
== migrations/003.down.sql
+DROP TABLE a;
"""

PUBLIC = {
    "go: exported": ("a.go", "package a\nfunc Load() {}\n", "package a\n", True),
    "go: behind an interface": (
        "a.go",
        "package a\ntype I interface { Load() }\nfunc (T) Load() {}\n",
        "package a\ntype I interface { Load() }\n",
        False,
    ),
    "go: not exported": ("a.go", "package a\nfunc load() {}\n", "package a\n", False),
    "go: internal": ("internal/a/a.go", "package a\nfunc Load() {}\n", "package a\n", False),
    "python: required parameter": ("p/__init__.py", "def load(): pass\n", "def load(path): pass\n", True),
    "python: optional parameter": ("p/__init__.py", "def load(): pass\n", "def load(path=1): pass\n", False),
    "python: never published": ("p/a.py", "def load(): pass\nx = 1\n", "x = 1\n", False),
}


@pytest.mark.parametrize(("before", "after", "expected"), cases(CONTRACTS))
def test_contracts(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "contract")


@pytest.mark.parametrize(("before", "after", "expected"), cases(MIGRATIONS))
def test_migrations(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "migration")


@pytest.mark.parametrize(("path", "before", "after", "warned"), PUBLIC.values(), ids=PUBLIC)
def test_public_api(review_of, path, before, after, warned):
    assert any(f.check == "public-api" for f in review_of({path: before}, {path: after}).findings) == warned
