import pytest

from tests.reviewer.checks.table import cases, check

PROVED = """
### python: a new abstract method
== a.py
from abc import ABC, abstractmethod
class Store(ABC):
    size = 1
+    @abstractmethod
+    def flush(self): ...
== b.py
from a import Store
class Disk(Store): pass #!
### python: the base is called with what an override cannot take
== a.py
class A:
-    def f(self): pass
-    def run(self): self.f()
+    def f(self, force=False): pass
+    def run(self): self.f(force=True)
== b.py
from a import A
class B(A):
    def f(self): pass #!
### python: the override takes anything
== a.py
class A:
-    def f(self): pass
+    def f(self, force): pass
class B(A):
    def f(self, *args, **kwargs): pass
### java: an interface gains a method
== I.java
interface I { void a();
+  void b();
}
== B.java
abstract class B implements I { public void a() {} }
== C.java
class C extends B {} #!
== D.java
class D { I i = new I() { public void a() {} }; } #!
### java: a parameter's type changes
== A.java
-class A { void f(int a) {} }
+class A { void f(long a) {} }
== B.java
class B extends A { @Override void f(int a) {} } #!
### java: the overridden method goes
== A.java
class A {
-  void f() {}
}
== B.java
class B extends A { @Override void f() {} } #!
### java: a default method, and a generic one
== I.java
interface I<T> {
-  void a(T t);
+  void a(T value);
+  default void b() {}
}
== C.java
class C implements I<String> { @Override public void a(String s) {} }
### typescript: a new abstract method
== a.ts
export abstract class A {
+  abstract f(): void
}
== b.ts
import { A } from './a'
export class B extends A {} #!
### typescript: an optional method, and an override that takes less
== a.ts
export interface I {
-  f(a: number): void
+  f(a: number, b: number): void
+  g?(): void
}
export class B implements I { f(a: number) {} }
### go: an asserted implementation
== a.go
package a
type I interface {
-	Close()
+	Close(force bool)
}
== b.go
package a
type T struct{}
func (t *T) Close() {} #!
var _ I = (*T)(nil)
### rust: a trait gains a method
== src/lib.rs
mod b;
pub trait T { fn a(&self) {}
+  fn b(&self);
}
== src/b.rs
struct S;
impl crate::T for S {} #!
### rust: with a default body
== src/lib.rs
pub trait T {
+  fn b(&self) {}
}
struct S;
impl T for S {}
### c++: an override
== a.h
-struct A { virtual void f(int a); };
+struct A { virtual void f(int a, int b); };
== b.h
#include "a.h"
struct B : A { void f(int a) override; }; #!
### c++: a new pure virtual
== a.h
struct A { int x;
+  virtual void f() = 0;
};
struct B : A {}; #!
"""

IN_DOUBT = """
### python: no call passes the new parameter yet
== a.py
class A:
-    def f(self): pass
+    def f(self, force=False): pass
class B(A):
    def f(self): pass #!
### java: an unmarked override becomes an overload
== A.java
-class A { void f(int a) {} }
+class A { void f(int a, int b) {} }
== B.java
class B extends A { void f(int a) {} } #!
### go: an implementation that nothing asserts
== a.go
package a
type I interface {
	ReadBlock()
+	Flush()
}
== b.go
package a
type T struct{} #!
func (t T) ReadBlock() {}
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(PROVED))
def test_proved(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "override")


@pytest.mark.parametrize(("before", "after", "expected"), cases(IN_DOUBT))
def test_in_doubt(review_of, before, after, expected):
    check(review_of(before, after), expected, "may-break", "override")
