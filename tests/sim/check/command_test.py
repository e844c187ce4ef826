"""What `cujit sim --check` does with findings. Takes the paths of cujit and check_corpus."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CUJIT, PROGRAM = sys.argv[1:]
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
        self.file.write_text(f"version 1\n# known\n{rule}\n")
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

    def test_a_suppression_hides_only_what_it_names(self) -> None:
        self.assertEqual(self.suppressing("race:block_*_forgotten").returncode, 0)
        self.assertEqual(self.suppressing("all:race.cu").returncode, 0)
        self.assertEqual(self.suppressing("uninit:race.cu").returncode, 1)
        self.assertEqual(self.suppressing("race:race.cu:8").returncode, 1)

    def test_bad_settings_name_what_is_accepted(self) -> None:
        for run in sim(["--check", "races"], ["true"]), self.suppressing("races:x"):
            self.assertNotEqual(run.returncode, 0)
            self.assertIn("memory, uninit, race", run.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
