"""Compile every module of bayeswood.kernels. All other settings are in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECK_BOUNDS = os.environ.get("BAYESWOOD_CHECK_BOUNDS") == "1"
# Fused multiply-add would make the last bit, and so a tie, depend on the processor.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

kernels = [
    Extension(f"bayeswood.kernels.{path.stem}", [path.as_posix()], extra_compile_args=FLAGS)
    for path in sorted(Path("src/bayeswood/kernels").glob("[!_]*.py"))
]
setup(
    ext_modules=cythonize(
        kernels,
        build_dir="build/checked" if CHECK_BOUNDS else "build/c",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECK_BOUNDS,
            "initializedcheck": CHECK_BOUNDS,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
