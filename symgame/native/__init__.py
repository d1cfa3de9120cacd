"""Running kernels as machine code."""
