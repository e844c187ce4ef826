"""Builds and runs the project in consumer/ against cujit, as a user would.

Arguments: the test class, cmake, cujit's build folder, then options for configuring the project.
"""

import os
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

    def run_tests(self) -> str:
        """With the sources away, so that only what was built in can serve."""
        away = self.source.rename(self.root / "away")
        output = self.call(CTEST, "--test-dir", self.build, "--verbose", "--no-tests=error")
        away.rename(self.source)
        return output


class Installed(Consumer):
    def make(self, succeeds: bool = True) -> str:
        return self.call(CMAKE, "--build", self.build, succeeds=succeeds)

    def test_a_moved_install_serves_a_project_through_its_edits(self) -> None:
        self.call(CMAKE, "--install", BUILT, "--prefix", self.root / "first")
        prefix = (self.root / "first").rename(self.root / "moved here")
        for file in prefix.rglob("*.cmake"):
            for folder in (BUILT, HERE.parents[1], self.root):
                self.assertNotIn(f"{folder}/", file.read_text(), file)

        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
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


class Subdirectory(Consumer):
    def commands(self, *targets: str) -> list[str]:
        options = ("--build", self.build, "--", "-t", "commands")
        return self.call(CMAKE, *options, *targets).splitlines()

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
