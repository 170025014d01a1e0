"""Hydra: composing a run's config, checking it, and building what it names."""
