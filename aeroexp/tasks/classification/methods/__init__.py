"""Classifiers, and the features and solver that they share."""
