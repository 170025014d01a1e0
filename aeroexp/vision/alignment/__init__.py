"""Similarity between images of different modalities."""
