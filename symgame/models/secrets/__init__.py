"""Who sees what: public records, views, information sets and subgames, derived from a model."""
