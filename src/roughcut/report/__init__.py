"""Gathers a report's figures and renders them."""
