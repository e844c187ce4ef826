"""What the tests that run whole programs on the simulator share."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["CUJIT_BUILD"])
CUJIT = BUILD / "bin/cujit"
CLIENT = BUILD / "bin/sim_memory_client"
# A sanitizer's runtime, if one is preloaded, stays first.
PRELOAD = f"{os.environ.get('LD_PRELOAD', '')} {BUILD}/lib/cujit/sim/libcujit-sim.so"
MIB = 1 << 20

Word = str | Path


class ProgramTest(unittest.TestCase):
    """Gives each test an empty folder, in which its commands run."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(
        self, *command: Word, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        inherited = {k: v for k, v in os.environ.items() if k != "CUDA_VISIBLE_DEVICES"}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=inherited | variables,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def sim(
        self, *words: Word, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        return self.call(
            CUJIT, "sim", "--report", "report.json", *words, status=status, **variables
        )

    def check_framework(self, name: str, *options: str) -> None:
        """Runs a client twice in a new home: to compile, and from the framework's own cache."""
        client = Path(__file__).resolve().parent / f"frameworks/{name}_client.py"
        home = str(self.folder)
        for _ in range(2):
            done = self.sim(
                *options,
                "--",
                sys.executable,
                client,
                HOME=home,
                TMPDIR=home,
                XDG_CACHE_HOME=home,
                TI_SKIP_VERSION_CHECK="ON",
            )
            self.assertRegex(done.stderr, r"[1-9]\d* kernels? run")
            self.assertNotIn("cannot run here", done.stderr)

    def report(self, name: str = "report.json") -> dict[str, Any]:
        return dict(json.loads((self.folder / name).read_text()))


@contextmanager
def holding(mebibytes: int) -> Iterator[subprocess.Popen[str]]:
    """Another process, which holds memory on device 0 until it is killed on leaving."""
    with subprocess.Popen(
        [CLIENT, f"alloc={mebibytes}", "hold"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as holder:
        assert holder.stdout is not None
        assert holder.stdout.readline() == "cudaSuccess\n"
        holder.stdout.readline()
        try:
            yield holder
        finally:
            holder.kill()


def main_on_simulator(*flags: str) -> None:
    """Runs this file's tests, all under one `cujit sim`."""
    if "CUJIT_SIM_LEDGER" not in os.environ:
        os.execv(CUJIT, [str(CUJIT), "sim", *flags, "--", sys.executable, *sys.argv])
    unittest.main()
