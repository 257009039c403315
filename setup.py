"""Compile the kernels and the catalogues, and pack the examples. The rest is in pyproject.toml."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import CCompilerError, PlatformError

CHECK_BOUNDS = os.environ.get("BAYESWOOD_CHECK_BOUNDS") == "1"
GENERATED = "build/checked" if CHECK_BOUNDS else "build/c"
# Cython's own support code, compiled once for all the kernels.
RUNTIME = "bayeswood.kernels._runtime"

NO_COMPILER = """bayeswood needs a C compiler and Python's header files to build from source.
  Debian, Ubuntu:  apt install build-essential python3-dev
  Fedora:          dnf install gcc python3-devel
  macOS:           xcode-select --install
  Windows:         Microsoft C++ Build Tools, with "Desktop development with C++"
A wheel built on another machine of the same kind installs without them."""


def compile_catalogues():
    """Each language's .mo file goes beside its .po, and from there into the package."""
    for path in Path("src/bayeswood/locale").glob("*/LC_MESSAGES/*.po"):
        with path.open("rb") as source, path.with_suffix(".mo").open("wb") as compiled:
            write_mo(compiled, read_po(source))


class BuildWithExamples(build_py):
    def run(self):
        super().run()
        if not self.editable_mode:
            packed = Path(self.build_lib, "bayeswood", "examples")
            caches = shutil.ignore_patterns("__pycache__")
            shutil.copytree("examples", packed, ignore=caches, dirs_exist_ok=True)


class BuildKernels(build_ext):
    def build_extensions(self):
        self.require_compiler()
        self.generate_c()
        self.parallel = os.cpu_count()
        if self.compiler.compiler_type != "msvc":
            # Fused multiply-add would make the last bit, and so a tie, depend on the processor.
            # MSVC does not fuse unless asked.
            flags = ["-ffp-contract=off", *(["-O1", "-g1"] if CHECK_BOUNDS else ["-O3", "-g0"])]
            for extension in self.extensions:
                extension.extra_compile_args = flags
                extension.libraries = ["m"]  # or glibc gives its old, slower exp and log
        super().build_extensions()

    def require_compiler(self):
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <Python.h>\n")
            try:
                self.compiler.compile([str(probe)], output_dir=folder)
            except (CCompilerError, PlatformError, OSError) as error:
                raise PlatformError(f"{error}\n\n{NO_COMPILER}") from None

    def generate_c(self):
        Path(GENERATED).mkdir(parents=True, exist_ok=True)
        generated = cythonize(
            self.extensions,
            build_dir=GENERATED,
            include_path=["src"],
            nthreads=os.cpu_count() if sys.platform == "linux" else 0,
            shared_utility_qualified_name=RUNTIME,
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECK_BOUNDS,
                "initializedcheck": CHECK_BOUNDS,
                "wraparound": False,
                "cdivision": True,
            },
        )
        sources = {extension.name: extension.sources for extension in generated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]


if __name__ == "__main__":  # Cython's worker processes may import this file
    kernels = [
        Extension(f"bayeswood.kernels.{path.stem}", [path.as_posix()])
        for path in sorted(Path("src/bayeswood/kernels").glob("[!_]*.py"))
    ]
    compile_catalogues()
    setup(
        ext_modules=[Extension(RUNTIME, [f"{GENERATED}/_runtime.c"]), *kernels],
        cmdclass={"build_ext": BuildKernels, "build_py": BuildWithExamples},
    )
