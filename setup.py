"""Leave numba out on musl, which a marker in setup.cfg cannot tell from glibc.

There llvmlite has no wheel, and would have to be built against LLVM. Without it symgame runs its
kernels as plain Python.
"""

import platform
import sys
from pathlib import Path

from setuptools import setup
from setuptools.config.setupcfg import read_configuration

needed = read_configuration(Path(__file__).with_name("setup.cfg"))["options"]["install_requires"]
if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
    needed = [line for line in needed if not line.startswith(("llvmlite", "numba"))]
setup(install_requires=needed)
