import pytest

from tests.reviewer.checks.table import cases, check

PROVED = """
### python: through an alias and a re-export
== src/pkg/core.py
-def load(): pass
+def read(): pass
== src/pkg/__init__.py
from .core import load as fetch #!
== main.py
import pkg
handler = pkg.fetch #!
### python: a decorator, by a star import
== a.py
-def retry(f): return f
x = 1
== b.py
from a import *
@retry #!
def f(): pass
### python: an inherited method, through an annotated field
== a.py
class Base:
-    def close(self): pass
    size = 1
class Pool(Base): pass
== b.py
from a import Pool
class App:
    def __init__(self, pool: Pool | None):
        self.pool = pool
    def stop(self, file):
        file.close()
        self.pool.close() #!
### python: a field, after a type test
== a.py
class Row:
    def __init__(self):
-        self.size = 1
        self.name = ""
def f(x):
    if isinstance(x, Row):
        return x.size #!
### python: a moved module
== pkg/old.py -> pkg/new.py
def f(): return "a body long enough to be recognised"
== pkg/__init__.py
x = 1
== b.py
from pkg.old import f #!
### python: a dropped import
== a.py
-from b import f
x = f() #!
== b.py
def f(): pass
### python: a dropped base class
== a.py
class Logs:
    def log(self): pass
-class Job(Logs):
+class Job:
    def run(self): self.log() #!
### python: moved, and imported back
== a.py
-def f(): pass
+from b import f
== b.py
+def f(): pass
== c.py
from a import f
### python: a local, a comment, a string and a keyword of the same name
== a.py
-def load(): pass
def f(load): return load()  # load
print("load", load=1)
### python: an override goes and the base remains
== a.py
class A:
    def f(self): pass
class B(A):
-    def f(self): pass
    x = 1
B().f()
### python: expected to be missing
== a.py
-def f(): pass
x = 1
== b.py
try:
    from a import f
except ImportError:
    f = None
### python: a builtin is uncovered
== a.py
-def open(p): pass
open("x")
### python: made by the module's __getattr__
== a.py
-OLD = 1
x = 1
+def __getattr__(name): return 1
== b.py
from a import OLD
### typescript: through a barrel and a path alias
== tsconfig.json
{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}
== src/lib/a.ts
-export const load = () => 1
export const other = 2
== src/lib/index.ts
export * from './a.js'
== src/b.tsx
import { load as get } from '@/lib' #!
export const B = () => <i>{get()}</i> #!
### typescript: no longer exported
== a.ts
-export function f() {}
+function f() {}
== b.ts
import * as a from './a'
a.f() #!
### typescript: a method, through an awaited result
== a.ts
export class Pool {
-  close() {}
}
export async function open(): Promise<Pool> { return new Pool() }
== b.ts
import { open } from './a'
const pool = await open()
pool.close() #!
### typescript: a key and a parameter of the same name
== a.ts
-export const load = 1
export const f = (load: number) => ({ load: load })
### typescript: exported under its old name
== a.ts
-import * as z from './b'
-export { z }
+import * as mod from './b'
+export { mod as z }
== b.ts
export const x = 1
### javascript: CommonJS
== a.js
function f() {}
-module.exports = { f }
+module.exports = {}
== b.js
const { f } = require('./a') #!
### java: a method, through a chain from a test root
== src/main/java/p/Doc.java
package p;
public class Doc { public Body body() { return null; } }
== src/main/java/p/Body.java
package p;
public class Body {
-    public String text() { return ""; }
    String text;
}
== src/test/java/q/Use.java
package q;
import p.*;
class Use { String f(java.util.List<Doc> docs) { return docs.get(0).body().text(); } } #!
### java: an enum's constant, by a static import
== p/Mode.java
package p;
public enum Mode { FAST,
-  SLOW,
}
== q/Use.java
package q;
import static p.Mode.SLOW; #!
class Use {}
### java: Object supplies it
== A.java
class A {
-  public String toString() { return ""; }
  String f(A a) { return a.toString(); }
}
### go: a method of an embedded type, in another file
== go.mod
module example.com/m
== store/types.go
package store
type Base struct{}
type Store struct{ *Base }
func New() (*Store, error) { return nil, nil }
== store/close.go
package store
-func (b *Base) Close() {}
== main.go
package main
import db "example.com/m/store"
func main() { s, _ := db.New(); s.Close() } #!
### go: a field, as a literal's key
== a.go
package a
type T struct {
-	Size int
	Name string
}
var all = []T{{Size: 1}} #!
### go: moved within its package
== a.go
package a
-func f() {}
func g() { f() }
== b.go
+package a
+func f() {}
### rust: a method, inside a macro
== src/lib.rs
mod a;
pub use a::Pool;
mod b;
== src/a.rs
pub struct Pool { size: u32 }
impl Pool {
    pub fn new() -> Result<Self, ()> { todo!() }
-    pub fn size(&self) -> u32 { self.size }
}
== src/b.rs
use crate::{Pool as P};
fn f() { let p = P::new().unwrap(); assert_eq!(p.size(), 1); } #!
### rust: from an inline test module
== src/lib.rs
-fn f() {}
mod tests {
    use super::*;
    fn t() { f() } #!
}
### rust: a derive takes over
== src/lib.rs
+#[derive(Default)]
struct A;
-impl Default for A { fn default() -> A { A } }
fn f() -> A { A::default() }
### c: a macro, through two includes
== include/a.h
-#define LIMIT 3
int g(void);
== include/all.h
#include "a.h"
== src/b.c
#include "all.h"
int f(void) { return LIMIT; } #!
### c: the body goes and the prototype stays
== a.h
int g(void);
== a.c
#include "a.h"
-int g(void) { return 1; }
== b.c
#include "a.h"
int f(void) { return g(); } #!
### c: a field, through a typedef
== a.h
typedef struct s s_t;
struct s { int a;
-  int size;
};
== b.c
#include "a.h"
int f(s_t *p) { return p->size; } #!
### c: another file's static, and a stand-in for the system's
== a.c
-static int g(void) { return 1; }
-#ifndef O_SYNC
-#define O_SYNC 1
-#endif
int h(void) { return O_SYNC; }
== b.c
static int g(void) { return 2; }
int f(void) { return g(); }
### c++: an inherited method, in a namespace
== a.hpp
namespace n {
class Base { public: int x;
-  void close() {}
};
class Pool : public Base {};
}
== b.cpp
#include "a.hpp"
void f(std::unique_ptr<n::Pool> p) { p->close(); } #!
"""

IN_DOUBT = """
### a receiver of unknown type, and no other such name
== a.py
class Pool:
-    def drain_queue(self): pass
    x = 1
== b.py
def f(pool): pool.drain_queue() #!
### a library's class may supply it
== a.py
import threading
class Job(threading.Thread):
-    def run(self): pass
    x = 1
Job().run() #!
### a subclass may supply it
== a.py
class A:
-    limit = 1
    def f(self): return self.limit #!
class B(A):
    limit = 2
### another class has the name
== a.py
class Pool:
-    def drain_queue(self): pass
    x = 1
class Other:
    def drain_queue(self): pass
def f(pool): pool.drain_queue()
"""

ENTERED = """
### the annotation of __enter__
== a.py
class Cursor:
-    def read(self): pass
    pass
class Pool:
    def __enter__(self) -> Cursor: return make()
with Pool() as c: c.read() #!
### itself, asynchronously, and pickled
== a.py
class Pool:
-    def read(self): pass
    def __setstate__(self, state):
        for name in state: setattr(self, name, state[name])
    async def __aenter__(self: T) -> T:
        return self
async def f():
    async with Pool() as p: p.read() #!
### a generator
== a.py
class Cursor:
-    def read(self): pass
    pass
@contextlib.contextmanager
def opened() -> typing.Iterator[Cursor]: yield make()
with opened() as c: c.read() #!
### the manager is not what it gives
== a.py
class Pool:
-    def read(self): pass
    def __enter__(self): return open("x")
with Pool() as p: p.read()
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(PROVED))
def test_proved(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "removed-name")


@pytest.mark.parametrize(("before", "after", "expected"), cases(IN_DOUBT))
def test_in_doubt(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "removed-name")


def test_a_use_that_cannot_be_resolved_is_listed(review_of):
    user = "from a import Pool\ndef f(thing): thing.close()\n"
    review = review_of(
        {"a.py": "class Pool:\n    def close(self): pass\n", "b.py": user}, {"a.py": "class Pool: pass\n"}
    )
    assert [(gap.path, "`close`" in gap.reason.en) for gap in review.unchecked] == [("b.py", True)]


@pytest.mark.parametrize(("before", "after", "expected"), cases(ENTERED))
def test_the_target_of_with(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "removed-name")
