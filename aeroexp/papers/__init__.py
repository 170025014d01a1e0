"""The figures and tables that only one paper needs."""
