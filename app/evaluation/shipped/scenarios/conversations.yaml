- defaults:
    repo: billing
    change: {edit: {billing/client.py: {fetch_invoice: load_invoice}, billing/charge.py: {fetch_invoice: load_invoice}}}
- name: "chat: why, then the tests"
  turns:
    - &review {ask: "what could this MR break?", expect: {verdict: breaks, cites: "billing/export.py:6"}}
    - {ask: "why does F1 matter?", expect: {cites: "billing/export.py:6", says: fetch_invoice}}
    - {ask: "which tests should I run?", expect: {says: test_monthly_export}}
- {name: "chat: a verified patch", turns: [*review, {ask: "how do I fix F1?", expect: {says: "+    return [client.load_invoice(row.id"}}]}
- {name: "chat: who else calls it", turns: [*review, {ask: "who else calls it?", expect: {cites: billing/charge.py}}]}
- {name: "chat: a new topic", turns: [*review, {ask: "Who has to approve a large refund?", expect: {cites: refunds.md, never_cites: billing/export.py}}]}
- {name: "chat: which rules apply", turns: [*review, {ask: "which rules apply?", expect: {says: no-print}}]}
- {name: "chat: from English to Chinese", turns: [*review, {ask: "怎么修复 F1？", expect: {says: [补丁, load_invoice]}}]}
- {name: "chat: a finding that is not there", kind: boundary, turns: [*review, {ask: "why does F9 matter?", expect: {says: F9, never_cites: billing/export.py}}]}
- {name: "chat: is it safe", ask: "is this safe to merge?", expect: {verdict: breaks}}
- name: "chat: the history of an undone fix"
  change: {revert: HEAD}
  turns:
    - {ask: review this change, expect: {verdict: may-break, cites_commit: Fix double charge}}
    - {ask: "who wrote it?", expect: {says: Carla Diaz}}
- name: "chat: which design is violated"
  change: {edit: {billing/charge.py: {"= 3": "= 5"}}}
  turns:
    - {ask: "这个改动可能破坏什么？", expect: {verdict: may-break, says: 可能破坏}}
    - {ask: "这个改动违反了哪份设计文档？", expect: {cites: docs/design/retries.md}}
- name: "chat: which dependencies changed"
  change: {edit: {requirements.txt: {2.31.0: 3.0.0}}}
  turns: [{ask: "which dependencies changed?", expect: {says: [requests, 3.0.0]}}]

- defaults: {repo: billing}
- name: "chat: a function, its callers and its author"
  turns:
    - {ask: "show me gross_total", expect: {cites: "billing/totals.py:4"}}
    - {ask: "when did it last change?", expect: {cites_commit: Add tax}}
    - {ask: "who calls vat()?", expect: {cites: "billing/totals.py:6"}}
- name: "chat: a refusal does not reuse the last answer"
  kind: boundary
  turns:
    - {ask: "How long are database backups kept?", expect: {cites: oncall.md}}
    - {ask: "and who won the world cup?", expect: {refuses: true}}

- defaults: {repo: warehouse}
- name: "chat: 审查、原因和测试"
  change: {edit: {src/main/java/wms/Stock.java: {reserve: hold}}}
  turns:
    - {ask: "这个合并请求会破坏什么？", expect: {verdict: breaks, says: 会破坏}}
    - {ask: "为什么？", expect: {cites: "src/main/java/wms/Shipping.java:6"}}
    - {ask: "我应该跑哪些测试？", expect: {says: reservesNothing}}
- name: "chat: 被撤销的修复是谁写的"
  change: {revert: HEAD}
  turns:
    - {ask: "帮我审查一下这个改动", expect: {verdict: may-break}}
    - {ask: "它是谁写的？", expect: {says: 李强}}
