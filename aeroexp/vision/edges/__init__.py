"""Edge maps from a structured forest, its training scenes, and their scoring."""
