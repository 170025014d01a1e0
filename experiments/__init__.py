"""The named experiments, shipped as `aeroexp.experiments`."""
