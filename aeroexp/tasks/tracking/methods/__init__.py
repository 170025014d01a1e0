"""Trackers: plain classes with `init(frame, box)` and `update(frame)`."""
