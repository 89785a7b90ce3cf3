"""Who may read a trace, and what is made of one: a replay, an audit bundle, OpenTelemetry spans."""
