"""Matchers: each has `locate(reference, patch)`, and `fit` if it learns."""
