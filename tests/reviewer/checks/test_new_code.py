import pytest

from tests.reviewer.checks.table import cases, check

PROVED = """
### python: a name that the module lacks
== a.py
def fetch(): pass
== b.py
import a
+a.get() #!
### python: imported
== a.py
def fetch(): pass
== b.py
+from a import get #!
+get()
### python: a keyword on a later line of the call
== a.py
def f(x): pass
== b.py
from a import f
f( #!
    1,
+    rate=7,
)
### python: a new constructor and its first call
== a.py
+class A:
+    def __init__(self, size): pass
+A() #!
== b.py
pass
### typescript: a name that is not exported
== a.ts
export function fetchAll() {}
== b.ts
+import { getAll } from './a' #!
### go: one argument too many
== a.go
package a
func f(x int) {}
+func g() { f(1, 2) } #!
### rust: one argument too few
== src/lib.rs
fn f(x: u8) {}
+fn g() { f() } #!
### a star import from a library
== a.py
from os.path import *
== b.py
+from a import join
### a module's __getattr__
== a.py
def __getattr__(name): return 1
== b.py
+from a import get
### names made in a loop
== a.py
for verb in VERBS: vars()[verb.lower()] = 1
== b.py
+from a import get
### a global made in a function
== a.py
def start():
    global pool
    pool = 1
== b.py
+from a import pool
### planted from elsewhere
== a.py
pass
== c.py
import a
a.get = print
== b.py
import a
+a.get()
### a stub for a compiled module
== a.pyi
def fetch(): ...
== b.py
+from a import get
### optional
== a.py
def f(): pass
== b.py
+try:
+    from a import get
+except Exception:
+    get = None
### a test that expects the error
== a.py
def f(): pass
== test_a.py
import a
+def test_f():
+    with pytest.raises(TypeError):
+        a.f(1)
### a checker was told
== a.ts
export function f() {}
== b.ts
import { f } from './a'
+// @ts-expect-error
+f(1)
### a decorator changes the parameters
== a.py
@inject
def f(db): pass
+f()
### a fallback for a library's function
== a.py
try:
    from lib import f
except ImportError:
    def f(): pass
== b.py
from a import f
+f(1)
### a metaclass takes the arguments
== a.py
class A(metaclass=M):
    def __init__(self): pass
+A(1)
### a line that only moved
== a.py
def f(): pass
-f(1)
== b.py
+from a import f
+f(1)
### everything from a generated module
== a.ts
export * from './made'
== b.ts
+import { getAll } from './a'
"""

IN_DOUBT = """
### python: a module that was never added
== shop/__init__.py
pass
== shop/a.py
+from shop.tax import vat #!
+vat(1)
### python: relative, from the package
== shop/__init__.py
pass
== shop/a.py
+from . import tax #!
### python: relative, in the package's own file
== shop/__init__.py
pass
+from .tax import vat #!
### typescript: a module that was never added
== a.ts
export const a = 1
+import { vat } from './tax' #!
### python: a name that was never imported
== a.py
pass
+def f(): return fetch() #!
### python: a method that no class has
== a.py
class A:
    def save(self): pass
+    def close(self): self.safe() #!
### python: a method that a subclass may widen
== a.py
class A:
    def save(self): pass
+    def close(self): self.save(1) #!
### a mixin's partner has it
== a.py
class Mixin:
    pass
+    def close(self): self.save()
class B(Mixin):
    def save(self): pass
### a mixin's partner is a library's
== a.py
from unittest import TestCase
class Checks:
    pass
+    def check(self): self.assertEqual(1, 1)
class B(Checks, TestCase):
    pass
### a metaclass calls its own method
== a.py
class Meta(type):
    def hooks(cls): pass
+    def __init__(cls, *args): cls.hooks()
### a default export with no name
== a.js
export default { size: 1 }
== b.js
+import settings from './a'
### a macro, exported at the crate's root
== src/lib.rs
mod a;
mod b;
== src/a.rs
#[macro_export]
macro_rules! warn_once { () => {} }
== src/b.rs
+use crate::warn_once;
### git ignores it
== .gitignore
shop/tax.py
== shop/__init__.py
pass
== shop/a.py
+from shop.tax import vat
### it is compiled
== shop/fast.c
int x;
== shop/__init__.py
pass
== shop/a.py
+from . import fast
### the build names it
== setup.py
Extension("shop.fast", ["src/x.c"])
== shop/__init__.py
pass
== shop/a.py
+import shop.fast
### a namespace that a library shares
== google/mine.py
pass
== a.py
+import google.cloud
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(PROVED))
def test_proved(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "new-code")


@pytest.mark.parametrize(("before", "after", "expected"), cases(IN_DOUBT))
def test_in_doubt(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "new-code")


def test_what_worked_before_is_reported_once(review_of):
    before = {"a.py": "def f(x): pass\ndef g(): pass\n"}
    review = review_of(before, {"a.py": "def f(): pass\n", "b.py": "import a\na.f(1)\na.g()\n"})
    assert sorted(f.check for f in review.findings if f.verdict == "breaks") == ["call-misfit", "removed-name"]
