"""Showing results: notebook views, plots and diagrams."""
