"""What `cujit sim --check` does with findings.

Takes the paths of cujit, check_corpus, check_threads and the library for LD_PRELOAD.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CUJIT, PROGRAM, THREADS, PRELOAD = sys.argv[1:]
CORPUS = str(Path(__file__).resolve().parent / "corpus")
RACE = [PROGRAM, CORPUS, "race.cu", "block_index_forgotten", "bug"]


def sim(options: list[str], command: list[str]) -> subprocess.CompletedProcess[str]:
    words = [CUJIT, "sim", *options, "--", *command]
    return subprocess.run(words, capture_output=True, text=True, check=False)


class Command(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "file")

    def suppressing(self, rule: str) -> subprocess.CompletedProcess[str]:
        self.file.write_text(f"version 1\n# known\n{rule}\n", "utf-8-sig", newline="\r\n")
        return sim(["--check", "all", "--suppress", str(self.file)], RACE)

    def test_children_add_up_and_fail_a_command_that_succeeds(self) -> None:
        twice = ["sh", "-c", '"$@"; "$@"; true', "sh", *RACE]
        run = sim(["--check", "race", "--report", str(self.file)], twice)
        self.assertEqual(run.returncode, 1)
        [finding] = json.loads(self.file.read_text())["findings"]
        self.assertEqual(finding["count"], 128)
        self.assertIn("block_index_forgotten<true>(int const*", finding["kernel"])
        self.assertIn("offset 0 of an allocation of 512 bytes", finding["address"])
        self.assertEqual([access["block"][0] for access in finding["accesses"]], [1, 0])

    def test_only_the_chosen_checks_report(self) -> None:
        self.assertEqual(sim(["--check", "memory,uninit,sync,stream,leak"], RACE).returncode, 0)

    def test_same_values_are_reported_on_request(self) -> None:
        twin = [PROGRAM, CORPUS, "race.cu", "any_thread_wins", "fixed"]
        self.assertIn("same-value: ", sim(["--check", "same-value"], twin).stderr)

    def test_a_seed_gives_the_same_findings_each_time(self) -> None:
        first, second = (sim(["--check", "all", "--seed", "3"], RACE).stderr for _ in range(2))
        self.assertIn("race: ", first)
        self.assertEqual(first, second)

    def test_findings_and_results_are_the_same_on_any_number_of_threads(self) -> None:
        kernels = str(Path(CORPUS).with_name("threads_test.cu"))
        for name, output, checks in [
            ("clean", "20489600", []),
            ("races", "12800", ["race"]),
            ("prints", "once\n12800", []),
            ("reads_what_a_later_block_writes", "12800", ["uninit", "race"]),
            ("waits_for_the_last_block", "12800", []),
            ("is_overtaken", "12800", ["stream"]),
        ]:
            with self.subTest(name):
                runs = [
                    sim(["--check", "all", "--threads", threads], [THREADS, kernels, name])
                    for threads in ("1", "2", "7", "16")
                ]
                self.assertEqual({run.stdout.strip() for run in runs}, {output})
                self.assertEqual({run.stderr for run in runs}, {runs[0].stderr})
                self.assertEqual(re.findall(r"^cujit sim: (\w+): ", runs[0].stderr, re.M), checks)

    def test_a_suppression_hides_only_what_it_names(self) -> None:
        self.assertEqual(self.suppressing("race:block_*_forgotten").returncode, 0)
        self.assertEqual(self.suppressing("all:race.cu").returncode, 0)
        self.assertEqual(self.suppressing("uninit:race.cu").returncode, 1)
        self.assertEqual(self.suppressing("race:race.cu:8").returncode, 1)

    def test_warns_of_each_suppression_that_no_process_needed(self) -> None:
        self.file.write_text("race:block_index\nall:race.cu\nrace:absent\nleak:not checked\n")
        clean_then_race = ["sh", "-c", '"$1" "$2" "$3" "$4" fixed; "$@"', "sh", *RACE]
        run = sim(["--check", "race", "--suppress", str(self.file)], clean_then_race)
        self.assertEqual(run.returncode, 0)
        self.assertEqual(
            [line for line in run.stderr.splitlines() if "warning" in line],
            ["cujit sim: warning: the suppression race:absent matched no finding"],
        )

    def test_a_finding_numbers_streams_as_the_trace_does(self) -> None:
        trace = self.file.with_name("trace")
        options = ["--check", "stream", "--report", str(self.file), "--trace", str(trace)]
        sim(options, [PROGRAM, CORPUS, "host.cu", "download_on_another_stream", "bug"])
        [finding] = json.loads(self.file.read_text())["findings"]
        self.assertEqual(len(finding["accesses"]), 2)
        for access in finding["accesses"]:
            self.assertIn(f', stream {access["stream"]}"', trace.read_text())

    def test_under_ld_preload_a_finding_is_in_the_report_and_the_status(self) -> None:
        settings = {"CUJIT_SIM_CHECK": "leak", "CUJIT_SIM_REPORT": str(self.file)}
        # Or else a sanitized program would refuse to start with any library preloaded.
        settings["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        run = subprocess.run(
            [PROGRAM, CORPUS, "host.cu", "stream_kept", "bug"],
            env={**os.environ, **settings, "LD_PRELOAD": PRELOAD},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(run.returncode, 1)
        self.assertEqual(run.stderr.count("stream is never destroyed"), 1)
        [finding] = json.loads(self.file.read_text())["findings"]
        self.assertEqual((finding["check"], finding["count"]), ("leak", 1))

    def test_bad_settings_name_what_is_accepted(self) -> None:
        for run in sim(["--check", "races"], ["true"]), self.suppressing("races:x"):
            self.assertNotEqual(run.returncode, 0)
            self.assertIn("memory, uninit, race", run.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
