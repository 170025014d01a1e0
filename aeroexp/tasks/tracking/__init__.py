"""Follow a box through recorded video."""
