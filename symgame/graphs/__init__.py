"""Games as graphs: expanding nodes, exploring into arrays, networkx, and transforms."""
