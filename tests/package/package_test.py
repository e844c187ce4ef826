"""Builds and runs the project in consumer/ against cujit, as a user would.

Arguments: the test class, cmake, cujit's build folder, then options for configuring the project.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
WAY, CMAKE, BUILT, *SETTINGS = sys.argv[1:]
CTEST = Path(CMAKE).with_name("ctest")
ODD_NAME = "9 o'dd $(x) ü.cu"


class Consumer(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.root = Path(temporary.name)
        self.source = self.root / "the source"
        self.build = self.root / "build"
        os.environ["CUJIT_CACHE_DIR"] = str(self.root / "cache")
        shutil.copytree(HERE / "consumer", self.source)
        # Files that an editor or git might not keep as they are.
        (self.source / "kernels" / ODD_NAME).write_bytes(
            b'\xef\xbb\xbf// caf\xe9 )" ??/ \\x41 @a@ ${b} ;\r\n#include "wide #1.h"\r\n'
            b"__global__ void answer(int* out) { *out = WIDE; }"
        )
        (self.source / "kernels/wide #1.h").write_text("#define WIDE 16\n", encoding="utf-16")

    def call(self, *words: object, succeeds: bool = True) -> str:
        result = subprocess.run(
            [str(word) for word in words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode == 0, succeeds, f"{words}:\n{result.stdout}")
        return result.stdout

    def configure(self, *options: str) -> None:
        self.call(
            CMAKE, "-S", self.source, "-B", self.build, f"-DODD={ODD_NAME}", *SETTINGS, *options
        )

    def make(self, *options: str, succeeds: bool = True) -> str:
        return self.call(CMAKE, "--build", self.build, *options, succeeds=succeeds)

    def run_tests(self, *options: str) -> str:
        """With the sources away, so that only what was built in can serve."""
        away = self.source.rename(self.root / "away")
        output = self.call(
            CTEST, "--test-dir", self.build, "--verbose", "--no-tests=error", *options
        )
        away.rename(self.source)
        return output


class Installed(Consumer):
    def test_a_moved_install_serves_a_project_through_its_edits(self) -> None:
        self.call(CMAKE, "--install", BUILT, "--prefix", self.root / "first")
        prefix = (self.root / "first").rename(self.root / "moved here")
        for file in prefix.rglob("*.cmake"):
            for folder in (BUILT, HERE.parents[1], self.root):
                self.assertNotIn(f"{folder}/", file.read_text(), file)

        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON")
        self.make()
        output = self.run_tests()
        self.assertIn("embedded: 4321 16", output)
        self.assertIn("precompiled: 54321", output)
        self.assertEqual((self.build / "embed").read_bytes().count(b"source/kernels"), 0)
        self.assertNotIn("::answer_cu", self.make())

        nested = self.source / "kernels/detail/units.h"
        nested.write_text("#define UNITS 7\n#error on purpose\n")
        self.assertIn("units.h(2)", self.make(succeeds=False))
        nested.write_text("#define UNITS 7\n")
        self.make()
        output = self.run_tests()
        self.assertIn("embedded: 4327 16", output)
        self.assertIn("precompiled: 54327", output)


class HeaderOnly(Consumer):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.root / "prefix"
        self.call(CMAKE, "--install", BUILT, "--prefix", self.prefix)

    def setting(self, name: str) -> list[str]:
        line = re.search(f"^{name}:.*?=(.*)", (self.build / "CMakeCache.txt").read_text(), re.M)
        return line[1].split() if line else []

    def link(self, *inputs: object, succeeds: bool = True) -> str:
        compiler = self.setting("CMAKE_CXX_COMPILER") + self.setting("CMAKE_CXX_FLAGS")
        program = ("-o", self.root / "program")
        return self.call(*compiler, *program, *inputs, "-ldl", "-pthread", succeeds=succeeds)

    def test_it_stands_for_the_library_and_never_beside_it(self) -> None:
        self.configure(f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DWITH_FMT=ON")
        self.make("--target", "names", "parallel", "saxpy")
        output = self.run_tests("-R", "names|parallel")
        self.assertIn("formatted: sm_90", output)
        self.assertIn("in parallel: 10 11 12 13", output)

        implementation = next(self.build.rglob("implementation.cpp.o"))
        saxpy = next(self.build.rglob("saxpy.cpp.o"))
        library = next(self.prefix.rglob("libcujit.*"))
        self.link(saxpy, implementation)
        both = self.link(saxpy, implementation, library, succeeds=False)
        self.assertIn("cujit_is_both_linked_and_included", both)
        twice = self.link(saxpy, implementation, implementation, succeeds=False)
        self.assertIn("multiple definition", twice)

        self.link("-shared", implementation)
        exported = self.call("nm", "--dynamic", "--defined-only", "-C", self.root / "program")
        self.assertNotRegex(exported, r"(?m)^\w+ [TDB] .*cujit")

        # Headers whose table is laid out otherwise.
        entries = self.prefix / "include/cujit/detail/driver_entries.hpp"
        entries.write_text(entries.read_text().replace("X(cuInit, 2000)", ""))
        self.assertIn("HeadersOfTheSameVersion", self.make("--target", "saxpy", succeeds=False))

    def test_another_minor_version_is_not_found(self) -> None:
        lists = self.source / "CMakeLists.txt"
        lists.write_text(lists.read_text().replace("cujit 0.2", "cujit 0.1"))
        options = ("-B", self.build, *SETTINGS, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        output = self.call(CMAKE, "-S", self.source, *options, succeeds=False)
        self.assertIn("compatible", output)


class Subdirectory(Consumer):
    def commands(self, *targets: str) -> list[str]:
        options = ("--build", self.build, "--", "-t", "commands")
        return self.call(CMAKE, *options, *targets).splitlines()

    def test_the_tool_and_the_simulator_are_built_only_if_used(self) -> None:
        for is_used in (False, True):
            # A test that must run on a GPU has no use for the simulator.
            settings = f"-DLIBRARY_ONLY={not is_used}", "-DCUJIT_GPU_TEST_MODE=auto"
            self.configure(f"-DCUJIT_SOURCE={HERE.parents[1]}", *settings)
            commands = "\n".join(self.commands("all"))
            self.assertEqual("cujit_cli" in commands, is_used)
            self.assertEqual("cujit_sim_driver" in commands, is_used)

    def test_the_project_builds_and_runs(self) -> None:
        self.configure(f"-DCUJIT_SOURCE={HERE.parents[1]}")
        self.assertFalse((self.build / "cujit/tests").exists())

        # cujit is built already: its results stand in, and only the project's own commands run.
        for folder in ("bin", "lib"):
            shutil.rmtree(self.build / "cujit" / folder, ignore_errors=True)
            (self.build / "cujit" / folder).symlink_to(Path(BUILT) / folder)
        skipped = set(self.commands("cujit_cli"))
        for command in self.commands("saxpy", "embed", "precompile"):
            if command in skipped:
                continue
            for word in command.split():
                if word.endswith(".o"):
                    (self.build / word).parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(command, shell=True, cwd=self.build, check=True)
        output = self.run_tests()
        self.assertIn("embedded: 4321 16", output)
        self.assertIn("precompiled: 54321", output)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], WAY])
