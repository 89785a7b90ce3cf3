import pytest

from tests.reviewer.checks.table import cases, check

PROVED = """
### python: a keyword goes
== a.py
-def f(id, timeout=1): pass
+def f(id, *, deadline=None): pass
== b.py
from a import f as g
g(1)
g(1, timeout=30) #!
g(1, 30) #!
### python: a constructor, inherited and through super
== a.py
class A:
-    def __init__(self): pass
+    def __init__(self, size): pass
class B(A): pass
class C(A):
    def __init__(self): super().__init__() #!
== b.py
from a import B, C
B() #!
C()
### python: a data class gains a required field
== a.py
from dataclasses import dataclass
@dataclass
class Row:
    name: str
+    size: int
Row("a") #!
### python: an optional parameter, a spread, and calls through the class
== a.py
class A:
-    def f(self, a): pass
+    def f(self, a, b=1): pass
-    @staticmethod
-    def g(a): pass
+    @classmethod
+    def g(cls, a): pass
-def h(a): pass
+def h(a, b): pass
A().f(1); A.f(A(), 1); A.g(1); h(*[1, 2])
### python: the caller is updated too
== a.py
-def f(a): pass
-f(1)
+def f(a, b): pass
+f(1, 2)
### typescript: a default export
== a.ts
-export default function make(a: number) {}
+export default function make(a: number, b: string, c?: number) {}
== b.ts
import build from './a'
build(1) #!
### typescript: one overload still fits
== a.ts
export function f(a: string): void
+export function f(a: string, b: number): void
-export function f(a: any) {}
+export function f(a: any, b?: any) {}
f('x')
### java: an overload goes
== A.java
class A {
  A(int a, int b) {}
-  A(int a) {}
}
== B.java
class B extends A { B() { super(1); } } #!
== C.java
class C { Object o = new A(1); } #!
### java: varargs take over
== A.java
class A {
-  void f(int a, int b) {}
+  void f(int... all) {}
  void g() { f(1, 2); }
}
### go: grouped parameters
== a.go
package a
-func f(a, b int) {}
+func f(a, b, c int) {}
== b.go
package a
func g() { f(1, 2) } #!
### go: the results of one call fill the next
== a.go
package a
-func f(a int) {}
-func two() int { return 1 }
+func f(a, b int) {}
+func two() (int, int) { return 1, 2 }
func g() { f(two()) }
### rust: a method, called both ways
== src/lib.rs
struct A;
-impl A { fn f(&self) {} }
+impl A { fn f(&self, n: u8) {} }
fn g(all: Vec<A>) { for (_, a) in all.iter().enumerate() { a.f(); } } #!
fn h(a: A) { A::f(&a); } #!
### c: a prototype
== a.h
-API_EXTERN int f(void);
+API_EXTERN int f(const char *name);
== b.c
#include "a.h"
int g(void) { return f(); } #!
### c++: a default argument
== a.h
-int f(int a);
+int f(int a, int b = 0);
== b.cc
#include "a.h"
int g() { return f(1); }
"""

IN_DOUBT = """
### javascript does not count arguments
== a.js
-export function f(a) {}
+export function f(a, b) {}
f(1) #!
### a decorator may supply it
== a.py
from lib import inject
@inject
-def f(): pass
+def f(db): pass
f() #!
### a receiver of unknown type
== a.py
class A:
-    def send_mail(self): pass
+    def send_mail(self, to): pass
def f(x): x.send_mail() #!
"""

DECLARATIONS = """
### c: a body that no longer matches its prototype
== a.h
-int f(int a);
+int f(int a, int b);
== win.c
#include "a.h"
int f(int a) { return a; } #!
### c: both change
== a.h
-int f(int a);
+int f(int a, int b);
== win.c
#include "a.h"
-int f(int a) { return a; }
+int f(int a, int b) { return a; }
### rust: a literal lacks the new field
== src/lib.rs
struct A { x: u8,
+  y: u8,
}
impl A { fn new(x: u8) -> A { Self { x } } } #!
### rust: the rest is filled in
== src/lib.rs
struct A { x: u8,
+  y: u8,
}
fn f(a: A) -> A { A { x: 1, ..a } }
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(PROVED))
def test_proved(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "call-misfit")


@pytest.mark.parametrize(("before", "after", "expected"), cases(IN_DOUBT))
def test_in_doubt(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "call-misfit")


@pytest.mark.parametrize(("before", "after", "expected"), cases(DECLARATIONS))
def test_declarations(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "prototype", "struct-literal")
