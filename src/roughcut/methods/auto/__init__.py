"""The default method: two models, neighbours and additive models, over one greedy search."""
