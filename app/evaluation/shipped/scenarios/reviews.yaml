- defaults: {repo: billing}
- {name: "python: rename forgets a caller", change: {edit: {billing/client.py: {fetch_invoice: load_invoice}, billing/charge.py: {fetch_invoice: load_invoice}}},
   expect: {verdict: breaks, cites: "billing/export.py:6", affected: billing/export.py, tests: tests/test_export.py}}
- {name: "python: keyword goes", change: {edit: {billing/client.py: {"timeout=10": "deadline=10", "=timeout": "=deadline"}}}, expect: {verdict: breaks, cites: "billing/export.py:6", never_cites: "billing/charge.py:10"}}
- {name: "python: new required parameter", change: {edit: {billing/tax.py: {"vat(cents,": "vat(cents, day,"}}}, expect: {verdict: breaks, cites: "billing/totals.py:6", tests: test_vat_rounds_down}}
- {name: "python: module deleted", change: {edit: {billing/tax.py: null}}, expect: {verdict: breaks, cites: billing/totals.py}}
- {name: "python: inherited method renamed", change: {edit: {billing/gateway.py: {describe: label}}}, expect: {verdict: breaks, cites: "billing/sepa.py:6"}}
- {name: "python: new abstract method", change: {edit: {billing/gateway.py: {"    def describe": "    @abstractmethod\n    def cancel(self, payment): ...\n\n    def describe"}}}, expect: {verdict: breaks, cites: billing/sepa.py}}
- {name: "python: class renamed", change: {edit: {billing/gateway.py: {"class Gateway": "class Bank"}}}, expect: {verdict: breaks, cites: billing/sepa.py}}
- {name: "python: syntax error", change: {edit: {billing/totals.py: {"(cents):": "(cents:"}}}, expect: {verdict: breaks, cites: billing/totals.py}}
- {name: "python: new call to a name that is not there", known_failure: a new use of a missing name is only listed as affected,
   change: {edit: {billing/export.py: {client.fetch_invoice: client.get_invoice}}}, expect: {verdict: may-break, cites: "billing/export.py:6"}}
- {name: "python: new call that does not fit", known_failure: a new call to an unchanged function is only listed as affected,
   change: {edit: {billing/totals.py: {"vat(cents)": "vat(cents, rate=7)"}}}, expect: {verdict: breaks, cites: "billing/totals.py:6"}}
- {name: "python: default changes", change: {edit: {billing/tax.py: {'country="DE"': 'country="FR"'}}}, expect: {verdict: may-break, cites: "billing/totals.py:6", silent: true}}
- {name: "python: turns async", change: {edit: {billing/tax.py: {"def vat": "async def vat"}}}, expect: {verdict: may-break, cites: "billing/totals.py:6"}}
- {name: "python: result becomes a tuple", known_failure: a computed result that becomes a tuple is not seen as a new shape,
   change: {edit: {billing/tax.py: {"// 100": "// 100, country"}}}, expect: {verdict: may-break, cites: "billing/totals.py:6"}}
- {name: "python: result changes its unit", change: {edit: {billing/tax.py: {"// 100": "// 10000"}}}, expect: {affected: billing/totals.py, tests: test_vat_rounds_down, silent: true}}
- {name: "python: key of a constant goes", known_failure: the keys of a mapping are not followed,
   change: {edit: {billing/tax.py: {'"DE": 19, ': ""}}}, expect: {verdict: may-break, cites: billing/tax.py}}
- {name: "history: a fix is reverted", change: {revert: HEAD}, expect: {verdict: may-break, cites_commit: Fix double charge, silent: true}}
- {name: "history: a commit without one of its files", known_failure: a new import of a module that never existed is not checked,
   change: {commit: HEAD~1, without: [billing/tax.py]}, expect: {verdict: may-break, cites: billing/totals.py}}
- {name: "document: a stated limit is passed", change: {edit: {billing/charge.py: {"= 3": "= 5"}}}, expect: {verdict: may-break, cites: docs/design/retries.md, silent: true}}
- {name: "document: a team note forbids it", documents: [{name: timeouts.md, text: "# Timeouts\n\nThe `timeout` of `fetch_invoice` must be at most 10 seconds.\n"}],
   change: {edit: {billing/client.py: {"timeout=10": "timeout=60"}}}, expect: {verdict: may-break, cites: timeouts.md}}
- {name: "contract: variable renamed", change: {edit: {billing/settings.py: {BILLING_DATABASE_URL: BILLING_DB_URL}}}, expect: {verdict: may-break, cites: "deploy/compose.yaml:4"}}
- {name: "rule: print", change: {edit: {billing/totals.py: {"    return": "    print(cents)\n    return"}}}, expect: {verdict: may-break, says: Use the logger, silent: true}}
- {name: "rule: a team's breaks", change: {edit: {billing/totals.py: {"return cents": "return float(cents)"}}}, expect: {verdict: breaks, says: Amounts are integers}}
- {name: "rule: SQL from a value", change: {edit: {billing/find.py: "def find(db, name):\n    return db.execute(f\"SELECT * FROM invoices WHERE name = '{name}'\")\n"}}, expect: {verdict: may-break, cites: "billing/find.py:2"}}
- {name: "rule: shell from a value", change: {edit: {billing/pdf.py: "import os\n\n\ndef render(name):\n    os.system(f\"topdf {name}\")\n"}}, expect: {verdict: may-break, cites: "billing/pdf.py:5"}}
- {name: "rule: TLS unverified", change: {edit: {billing/client.py: {"=timeout)": "=timeout, verify=False)"}}}, expect: {verdict: may-break, cites: "billing/client.py:8"}}
- {name: "dependency: removed but imported", change: {edit: {requirements.txt: {"pyyaml==6.0.1\n": ""}}}, expect: {verdict: may-break, cites: "billing/settings.py:3"}}
- {name: "dependency: major move", change: {edit: {requirements.txt: {2.31.0: 3.0.0}}}, expect: {verdict: may-break, cites: "billing/client.py:1"}}
- {name: "dependency: vulnerable version", change: {edit: {requirements.txt: {2.31.0: 2.19.0}}}, expect: {verdict: may-break, says: EXAMPLE-2024-1}}

- defaults: {repo: billing, kind: boundary, expect: {quiet: true}}
- {name: "python: private rename", change: {edit: {billing/tax.py: {_legacy_rounding: _old_rounding}}}}
- {name: "python: complete rename", change: {edit: {billing/client.py: {fetch_invoice: load_invoice}, billing/charge.py: {fetch_invoice: load_invoice}, billing/export.py: {fetch_invoice: load_invoice}}}, expect: {silent: true}}
- {name: "python: rename keeps an alias", change: {edit: {billing/tax.py: {"def vat": "def sales_tax", "def _legacy": "vat = sales_tax\n\n\ndef _legacy"}}}}
- {name: "python: new optional parameter", change: {edit: {billing/tax.py: {'"DE"):': '"DE", exempt=False):'}}}}
- {name: "python: keyword absorbed by kwargs", change: {edit: {billing/client.py: {"timeout=10": "**options", "timeout=timeout": "**options"}}}, expect: {silent: true}}
- {name: "python: docstring only", change: {edit: {billing/charge.py: {"for an invoice": "once"}}}}
- {name: "python: moved and re-exported", change: {edit: {billing/vat.py: "RATES = {\"DE\": 19, \"FR\": 20}\n\n\ndef vat(cents, country=\"DE\"):\n    return cents * RATES[country] // 100\n", billing/tax.py: "from billing.vat import RATES, vat\n"}}}
- {name: "python: CRLF line ends", change: {edit: {billing/charge.py: {"\n": "\r\n"}}}}
- {name: "history: a fix is reworded", change: {edit: {billing/charge.py: {"a charge needs": "each charge needs"}}}}
- {name: "document: within the stated limit", known_failure: an upper limit is read as an exact value,
   change: {edit: {billing/charge.py: {"= 3": "= 2"}}}}
- {name: "contract: variable renamed everywhere", change: {edit: {billing/settings.py: {BILLING_DATABASE_URL: BILLING_DB_URL}, deploy/compose.yaml: {BILLING_DATABASE_URL: BILLING_DB_URL}}}}
- {name: "rule: print outside its paths", change: {edit: {tools/hello.py: "print('hello')\n"}}}
- {name: "rule: SQL with parameters", change: {edit: {billing/find.py: "def find(db, name):\n    return db.execute(\"SELECT * FROM invoices WHERE name = ?\", [name])\n"}}}
- {name: "dependency: unused one removed", change: {edit: {requirements.txt: {"tabulate==0.9.0\n": ""}}}}
- {name: "dependency: minor move", change: {edit: {requirements.txt: {2.31.0: 2.32.3}}}}
- {name: "change: empty", change: main...main}
- {name: "change: a path with a space and Chinese", change: {edit: {"docs/发票 说明.md": "# 发票\n"}}}
- {name: "change: conflict markers", change: {edit: {billing/charge.py: {"MAX_RETRIES = 3\n": "<<<<<<< ours\nMAX_RETRIES = 3\n=======\nMAX_RETRIES = 2\n>>>>>>> theirs\n"}}}, expect: {verdict: breaks, cites: billing/charge.py}}
- {name: "change: YAML no longer parses", change: {edit: {deploy/compose.yaml: {"environment:": "environment: ["}}}, expect: {verdict: breaks, cites: deploy/compose.yaml}}
- {name: "change: no such branch", change: main...nowhere, expect: {rejects: true, says: nowhere}}

- defaults: {repo: shop}
- {name: "typescript: export renamed", change: {edit: {web/src/price.ts: {formatPrice: showPrice}}}, expect: {verdict: breaks, cites: web/src/checkout.ts, tests: web/src/price.test.ts}}
- {name: "typescript: no longer exported", change: {edit: {web/src/price.ts: {export const: const}}}, expect: {verdict: breaks, cites: web/src/checkout.ts}}
- {name: "typescript: method renamed", change: {edit: {web/src/cart.ts: {subtotal: total}}}, expect: {verdict: breaks, cites: "web/src/checkout.ts:7"}}
- {name: "typescript: new required parameter", change: {edit: {web/src/price.ts: {"currency: string": "currency: string, locale: string"}}}, expect: {verdict: breaks, cites: "web/src/checkout.ts:7"}}
- {name: "typescript: file deleted", change: {edit: {web/src/cart.ts: null}}, expect: {verdict: breaks, cites: web/src/checkout.ts}}
- {name: "typescript: method made private", known_failure: a member's visibility is not checked,
   change: {edit: {web/src/cart.ts: {"  subtotal": "  private subtotal"}}}, expect: {verdict: may-break, cites: "web/src/checkout.ts:7"}}
- {name: "typescript: parameter changes its type", known_failure: the types of arguments are not checked,
   change: {edit: {web/src/price.ts: {"currency: string": "currency: number"}}}, expect: {verdict: may-break, cites: "web/src/checkout.ts:7"}}
- {name: "npm: removed but imported", change: {edit: {web/package.json: {"    \"dayjs\": \"^1.11.0\",\n": ""}}}, expect: {verdict: may-break, cites: "web/src/checkout.ts:1"}}
- {name: "npm: major move", change: {edit: {web/package.json: {^1.11.0: ^2.0.0}}}, expect: {verdict: may-break, says: dayjs}}
- {name: "go: function renamed", change: {edit: {orders/store/store.go: {Open: New}}}, expect: {verdict: breaks, cites: "orders/main.go:10"}}
- {name: "go: method gains a parameter", change: {edit: {orders/store/store.go: {"Save(order Order)": "Save(order Order, force bool)"}}}, expect: {verdict: breaks, cites: "orders/main.go:11"}}
- {name: "go: field renamed", change: {edit: {orders/store/store.go: {Cents: Amount}}}, expect: {verdict: breaks, cites: "orders/main.go:11"}}
- {name: "go: a fix is reverted", change: {revert: HEAD}, expect: {verdict: may-break, cites_commit: Fix crash}}
- {name: "contract: route renamed across languages", change: {edit: {orders/routes.go: {orders/recent: orders/latest}}}, expect: {verdict: may-break, cites: "web/src/api.js:2"}}
- {name: "migration: column dropped", change: {edit: {orders/migrations/002_drop.sql: "ALTER TABLE orders DROP COLUMN coupon_code;\n"}}, expect: {verdict: may-break, cites: orders/migrations/002_drop.sql}}
- defaults: {repo: shop, kind: boundary, expect: {quiet: true}}
- {name: "typescript: new optional parameter", change: {edit: {web/src/price.ts: {"currency: string": "currency: string, locale?: string"}}}}
- {name: "typescript: private field renamed", change: {edit: {web/src/cart.ts: {lines: amounts}}}}
- {name: "typescript: parameter renamed", change: {edit: {web/src/price.ts: {currency: unit}}}}
- {name: "npm: unused one removed", change: {edit: {web/package.json: {",\n    \"zod\": \"^3.22.0\"": ""}}}}
- {name: "go: variadic parameter added", change: {edit: {orders/store/store.go: {"size int": "size int, tags ...string"}}}}
- {name: "go: field added", change: {edit: {orders/store/store.go: {"\tCents int\n": "\tCents int\n\tNote  string\n"}}}}
- {name: "migration: column added", change: {edit: {orders/migrations/002_add.sql: "ALTER TABLE orders ADD COLUMN note TEXT;\n"}}}
- {name: "change: JSON no longer parses", change: {edit: {web/package.json: {"true,": "true"}}}, expect: {verdict: breaks, cites: web/package.json}}

- defaults: {repo: sensor}
- {name: "c: function renamed", change: {edit: {firmware/adc.h: {adc_read: adc_sample}, firmware/adc.c: {adc_read: adc_sample}}}, expect: {verdict: breaks, cites: "firmware/main.c:5"}}
- {name: "c: body disagrees with its prototype", change: {edit: {firmware/adc.c: {"int channel": "int channel, int gain"}}}, expect: {verdict: breaks, cites: firmware/adc.h}}
- {name: "c: macro removed", change: {edit: {firmware/adc.h: {"#define ADC_CHANNELS 4\n": ""}}}, expect: {verdict: breaks, cites: "firmware/main.c:5"}}
- {name: "c++: method renamed", change: {edit: {viewer/plot.hpp: {draw_point: add_point}}}, expect: {verdict: breaks, cites: "viewer/window.cpp:3"}}
- {name: "rust: function renamed", change: {edit: {host/src/frame.rs: {checksum: digest}}}, expect: {verdict: breaks, cites: host/src/main.rs}}
- {name: "rust: literal lacks a new field", change: {edit: {host/src/frame.rs: {"u16,\n": "u16,\n    pub gain: u8,\n"}}}, expect: {verdict: breaks, cites: "host/src/main.rs:5"}}
- {name: "rust: no longer public", known_failure: an item's visibility is not checked,
   change: {edit: {host/src/frame.rs: {pub fn: fn}}}, expect: {verdict: breaks, cites: host/src/main.rs}}
- defaults: {repo: sensor, kind: boundary, expect: {quiet: true}}
- {name: "c: static function renamed", change: {edit: {firmware/adc.c: {scale: to_millivolts}}}}
- {name: "c++: default argument added", change: {edit: {viewer/plot.hpp: {"int y)": "int y, int size = 1)"}}}}
- {name: "rust: body changes", change: {edit: {host/src/frame.rs: {" ^ ": " | "}}}}
- {name: "change: a language that is not parsed", change: {edit: {scripts/flash.rb: {flasher: burner}}}, expect: {silent: true, unchecked: scripts/flash.rb}}

- defaults: {repo: warehouse}
- {name: "java: method renamed", change: {edit: {src/main/java/wms/Stock.java: {reserve: hold}}}, expect: {verdict: breaks, cites: "src/main/java/wms/Shipping.java:6", tests: src/test/java/wms/StockTest.java}}
- {name: "java: interface gains a method", change: {edit: {src/main/java/wms/Carrier.java: {"dock);": "dock);\n    void cancel();"}}}, expect: {verdict: breaks, cites: src/main/java/wms/Truck.java}}
- {name: "java: interface method gains a parameter", change: {edit: {src/main/java/wms/Carrier.java: {"dock)": "dock, int hour)"}}}, expect: {verdict: breaks, cites: [src/main/java/wms/Truck.java, "src/main/java/wms/Shipping.java:7"]}}
- {name: "java: a Chinese fix is reverted", change: {revert: HEAD}, expect: {verdict: may-break, cites_commit: 超卖}}
- {name: "java: a Chinese document's limit is passed", change: {edit: {src/main/java/wms/Stock.java: {"= 30": "= 120"}}}, expect: {verdict: may-break, cites: 库存设计.md}}
- defaults: {repo: warehouse, kind: boundary, expect: {quiet: true}}
- {name: "java: interface gains a default method", change: {edit: {src/main/java/wms/Carrier.java: {"dock);": "dock);\n    default void cancel() {}"}}}}
- {name: "java: overload added", change: {edit: {src/main/java/wms/Stock.java: {"    /** 为": "    public void reserve() { reserve(1); }\n\n    /** 为"}}}}
