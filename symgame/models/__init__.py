"""A game one node at a time: rules by replay, networkx graphs, strategies and transforms."""
