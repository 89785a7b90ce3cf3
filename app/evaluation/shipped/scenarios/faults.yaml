# After its turns, each fault is mended, and the first turn must soon be answered in full again.
- defaults: {repo: billing, kind: faulty, ask: "How long are database backups kept?", expect: {cites: oncall.md, says: 35 days, degraded: true}}
- {name: "vectors down: a document is found", faults: [vectors-down]}
- {name: "vectors and reranker down: a document is found", faults: [vectors-down, reranker-missing]}
- {name: "no embedder: a document is found", faults: [embedder-missing]}
- {name: "no reranker: a document is found", faults: [reranker-missing]}
- {name: "model hangs: quotes answer", faults: [model-hangs]}
- {name: "model is cut off: quotes answer", faults: [model-cut]}
- {name: "model errors: quotes answer", faults: [model-errors]}
- {name: "no embedder: code is found", faults: [embedder-missing], ask: "Where is value added tax computed?", expect: {cites: billing/tax.py, degraded: true}}
- {name: "no reranker: still refuses", faults: [reranker-missing], ask: "How do I bake sourdough bread?", expect: {refuses: true, degraded: true}}
- {name: "model errors: a refusal needs no model", faults: [model-errors], ask: "Why are invoice events sent through Kafka?", expect: {refuses: true, degraded: false}}

- defaults:
    repo: billing
    kind: faulty
    change: {edit: {billing/client.py: {"timeout=10": "deadline=10", "=timeout": "=deadline"}}}
    expect: {verdict: breaks, cites: "billing/export.py:6", degraded: true}
- {name: "model hangs: the review stands", faults: [model-hangs]}
- {name: "model is cut off: the review stands", faults: [model-cut]}
- {name: "model errors: the review stands", faults: [model-errors]}
- {name: "no models: a review needs none", faults: [embedder-missing, reranker-missing], expect: {verdict: breaks, cites: "billing/export.py:6"}}
- {name: "model writes no JSON: the review stands", replies: [Certainly!, Here you go.], expect: {verdict: breaks, cites: "billing/export.py:6"}}

- defaults: {repo: warehouse, kind: faulty, ask: "签收后几天内可以退货？", expect: {cites: 退货流程.md, says: [七天, 降级运行], degraded: true}}
- {name: "vectors down: 仍能找到文档", faults: [vectors-down]}
- {name: "no reranker: 仍能找到文档", faults: [reranker-missing]}
- {name: "model hangs: 用引文回答", faults: [model-hangs]}
