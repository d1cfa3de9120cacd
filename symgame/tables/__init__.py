"""Tables with exact cells, as text in each format."""
