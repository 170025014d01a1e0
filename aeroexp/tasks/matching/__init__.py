"""Locate an infrared patch in a visible image."""
