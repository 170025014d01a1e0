"""One folder per task, each with its datasets, methods, metrics and figures."""
