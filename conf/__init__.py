"""The config groups, shipped as `aeroexp.conf`."""
