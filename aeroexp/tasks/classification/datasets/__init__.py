"""Labelled images, read from files or generated, and their splits."""
