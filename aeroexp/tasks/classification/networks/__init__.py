"""Classifiers that are torch networks."""
