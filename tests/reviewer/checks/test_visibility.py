import pytest

from tests.reviewer.checks.table import cases, check

HIDDEN = """
### typescript: a method
== a.ts
export class Cart {
-  total() { return 1 }
+  private total() { return 1 }
  twice() { return this.total() * 2 }
}
== b.ts
import { Cart } from './a'
export const f = (cart: Cart) => cart.total() #!
### typescript: used only inside, or from JavaScript, or on another class
== a.ts
export class Cart {
-  total() { return 1 }
+  private total() { return 1 }
  twice() { return this.total() * 2 }
}
== b.js
import { Cart } from './a'
new Cart().total()
== c.ts
class Bill { total() {} }
new Bill().total()
### rust: used by its parent
== src/frame.rs
-pub fn decode() {}
+fn decode() {}
== src/main.rs
mod frame;
fn main() { frame::decode() } #!
### rust: used by its child
== src/main.rs
mod frame;
== src/frame.rs
mod part;
-pub fn decode() {}
+fn decode() {}
== src/frame/part.rs
fn f() { super::decode() }
### rust: still visible in the crate
== src/frame.rs
-pub fn decode() {}
+pub(crate) fn decode() {}
== src/main.rs
mod frame;
fn main() { frame::decode() }
### rust: moved into a trait
== src/frame.rs
pub struct F;
-impl F { pub fn next(&mut self) {} }
+impl Iterator for F { fn next(&mut self) {} }
== src/main.rs
mod frame;
fn f(x: frame::F) { x.next() }
### java: a method
== A.java
class A {
-  public void save() {}
+  private void save() {}
}
== B.java
class B { void f(A a) { a.save(); } } #!
### java: an overload stays public
== A.java
class A {
-  public void save() {}
+  private void save() {}
  public void save(int n) {}
}
== B.java
class B { void f(A a) { a.save(1); } }
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(HIDDEN))
def test_made_private(review_of, before, after, expected):
    check(review_of(before, after), expected, "breaks", "visibility")
