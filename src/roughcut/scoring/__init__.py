"""Folds, metrics and models: every held-out score comes from here."""
