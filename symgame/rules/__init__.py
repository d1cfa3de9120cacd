"""What rules and strategies are written with."""
