"""From stored runs to statistics, claims, tables and a page."""
