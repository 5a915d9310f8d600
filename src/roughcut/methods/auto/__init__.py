"""The default method: a quick search, whose answer a model then verifies on held-out rows."""
