import pytest

from tests.reviewer.checks.table import cases, check

CASES = """
### a default that a caller leaves out
== a.py
-def f(timeout=30): pass
+def f(timeout=5): pass
def g(): f() #!
### a default that every caller passes
== a.py
-def f(timeout=30): pass
+def f(timeout=5): pass
def g(): f(1); f(timeout=2)
### a computed result gains a second value
== a.py
-def f(x): return x // 2
+def f(x): return x // 2, x
def g(): return f(1) + 1 #!
### a tuple that is now spelled out
== a.py
-def f(x): return pair(x)
+def f(x): return x // 2, x
def g(): a, b = f(1)
### a default in other quotes
== a.py
-def f(mode='r'): pass
+def f(mode="r"): pass
def g(): f()
### async, not awaited
== a.ts
-export function f() { return 1 }
+export async function f() { return 1 }
export const g = () => f() + 1 #!
### async, already awaited
== a.ts
-export function f() { return 1 }
+export async function f() { return 1 }
export const g = async () => await f()
### reordered, called by position
== a.go
package a
-func move(from, to string) {}
+func move(to, from string) {}
func g() { move("a", "b") } #!
### reordered, called by name
== a.py
-def move(source, target): pass
+def move(target, source): pass
def g(): move(source=1, target=2)
### may return nothing
== A.java
class A {
  String find(int id) {
+    if (id < 0) return null;
    return "a";
  }
  int g() { return find(1).length(); } #!
}
### may return nothing, to a caller that ignores it
== a.py
def f(x):
+    if x: return None
    return 1
def g():
    f(1)
### another shape
== a.py
def f():
-    return 1, 2
+    return 1, 2, 3
def g(): a, b = f() #!
### another exception
== a.py
def f():
-    raise KeyError()
+    raise LookupError()
def g():
    try: f() #!
    except KeyError: pass
### a new exception that is caught
== a.py
def f(x):
+    if x:
+        raise ValueError()
    return 1
def g():
    try: f(1)
    except (OSError, ValueError): pass
### a guard goes
== src/lib.rs
fn share(total: u32, people: u32) -> u32 {
-    if people == 0 {
-        return 0;
-    }
    total / 2
}
fn g() -> u32 { share(1, 0) } #!
### a guard is reworded
== a.py
def f(items):
-    if len(items) == 0:
+    if not items:
        return 0
    return 1
def g(): return f([])
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(CASES))
def test_behaviour(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "behaviour")
