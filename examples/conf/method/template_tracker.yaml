# Template matching near the last position.
_target_: template_tracker.TemplateTracker
reach: 24 # pixels a frame
