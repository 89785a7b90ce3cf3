"""Git, syntax, documents and history in; chunks, symbols and references out."""
