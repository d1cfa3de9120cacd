"""Compiling the rules: their syntax tree becomes register code for a virtual machine.

Small integers and plain containers are native, and Python evaluates all else once for each set of
operands. The result is replay's. Whatever is unusual, errors included, is left to replay.
"""
