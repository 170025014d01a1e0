"""The parts of correlation-filter trackers: features, filters, scale and camera motion."""
