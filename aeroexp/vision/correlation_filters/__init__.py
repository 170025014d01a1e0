"""The parts that correlation-filter trackers share: features, filters and scale."""
