"""Exact games with no cycle, valued as a cached recursion would value them, with no graph."""
