"""From a model to all that play can reach: flat arrays, numbered calls, or networkx."""
