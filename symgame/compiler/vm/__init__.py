"""The virtual machine that runs compiled rules. All but `memory` are kernels: see `jit`."""
