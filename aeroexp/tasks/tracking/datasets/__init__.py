"""Sequences from folders, and generated ones."""
