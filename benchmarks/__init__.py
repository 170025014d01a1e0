"""Timings of aeroexp beside its peers: see scripts/benchmark."""
