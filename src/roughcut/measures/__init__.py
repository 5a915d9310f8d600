"""Formulas on arrays, and their tests of significance."""
