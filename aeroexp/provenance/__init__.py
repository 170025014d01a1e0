"""What a result depends on: fingerprints, the import graph and cache keys."""
