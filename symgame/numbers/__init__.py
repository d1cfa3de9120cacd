"""Reading, converting and printing numbers, and the keys that hold them."""
