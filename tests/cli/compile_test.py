"""Tests `cujit compile`. The first argument is the tool."""

import os
import pty
import stat
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOL = ""
PLAIN = 'extern "C" __global__ void {}(int* x) {{ *x = 1; }}\n'


class CompileTest(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name) / "work"
        self.environment = {**os.environ, "CUJIT_CACHE_DIR": f"{temporary.name}/cache"}
        self.write("a.cu", PLAIN.format("a"))
        self.write("b.cu", PLAIN.format("b"))
        self.write("bad.cu", "\n__global__ void k() { undeclared(); }\n")

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def tool(self, *words: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [TOOL, *words],
            cwd=self.folder,
            env={**self.environment, **variables},
            capture_output=True,
            check=False,
        )

    def compile(self, *words: str) -> bytes:
        """Gives standard output, of a run that must succeed in silence."""
        result = self.tool("compile", "--arch", "sm_80", *words)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        return result.stdout

    def fails(self, *words: str, **variables: str) -> str:
        """Gives standard error, of a run that must fail and change no file."""
        before = self.files()
        result = self.tool("compile", *words, **variables)
        self.assertGreater(result.returncode, 0)
        self.assertEqual((result.stdout, self.files()), (b"", before))
        return result.stderr.decode()

    def test_a_missing_subcommand_lists_them(self) -> None:
        for words, listed in ([], b"compile"), (["cache"], b"stats"):
            result = self.tool(*words)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(listed, result.stderr)

    def test_writes_ptx_into_the_current_folder_by_default(self) -> None:
        self.write("deep/c.d.cu", PLAIN.format("c"))
        self.assertEqual(self.compile("deep/c.d.cu"), b"")
        self.assertIn(b".target sm_80", self.read("c.d.ptx"))
        self.assertNotIn(b"\0", self.read("c.d.ptx"))

    def test_kernels_defines_and_folders_repeat_and_may_precede_the_file(self) -> None:
        self.write("one/x.h", "#define X 1000")
        self.write("t wo/y.h", "#define Y 200")
        self.write(
            "k.cu",
            "#include <x.h>\n#include <y.h>\n"
            "template <class T, int N> __global__ void k(T* x) { *x = X + Y + A + B + N; }",
        )
        ptx = self.compile(
            *("-Ione", "-I", "t wo", "-DA=30", "-D", "B", "-o", "-"),
            *("--kernel", "k<int, 3>", "--kernel", "k<short, 4>", "k.cu"),
        )
        self.assertIn(b"1234;", ptx)
        self.assertIn(b"1235;", ptx)

    def test_emits_each_form(self) -> None:
        for form, name, start in [
            ("ptx", "a.ptx", b"//"),
            ("cubin", "a.cubin", b"\x7fELF"),
            ("ltoir", "a.ltoir", b"\xedCN\x7f"),
            ("optixir", "a.optixir", b"\xedCN\x7f"),
            ("binary", "a.cujit", b"CUJITBIN"),
        ]:
            with self.subTest(form):
                self.compile("a.cu", "--emit", form)
                self.assertTrue(self.read(name).startswith(start))
                self.assertEqual(self.compile("a.cu", "--emit", form, "-o", "-"), self.read(name))
                self.compile("a.cu", "-o", "named-" + name)
                self.assertEqual(self.read("named-" + name), self.read(name))
        self.assertNotEqual(self.read("a.ltoir"), self.read("a.optixir"))

    def test_several_files_go_to_a_folder_or_to_standard_output_in_order(self) -> None:
        (self.folder / "out").mkdir()
        self.compile("a.cu", "b.cu", "-j", "2", "-o", "out")
        self.assertIn(b".entry b(", self.read("out/b.ptx"))
        both = self.compile("b.cu", "a.cu", "-j1", "-o", "-")
        self.assertEqual(both, self.read("out/b.ptx") + self.read("out/a.ptx"))

    def test_with_no_gpu_it_says_which_architecture_it_chose(self) -> None:
        result = self.tool("compile", "a.cu", "-o", "-", CUJIT_DRIVER="/no/libcuda.so.1")
        self.assertIn(b".target sm_75", result.stdout)
        self.assertRegex(result.stderr, b"no GPU.*sm_75.*--arch")

    def test_a_template_that_was_not_named_gets_a_warning(self) -> None:
        self.write("t.cu", "template <class T> __global__ void t(T) {}")
        result = self.tool("compile", "t.cu", "--arch", "sm_80")
        self.assertRegex(result.stderr, b"t.cu gave no kernel.*--kernel")

    def test_the_default_architecture_is_the_gpus(self) -> None:
        if b" sim " not in self.tool("--help").stdout:
            self.skipTest("needs the simulator")
        result = self.tool("sim", "--profile", "h200", "--", TOOL, "compile", "a.cu", "-o", "-")
        self.assertIn(b".target sm_90", result.stdout)

    def test_warnings_go_to_standard_error_also_from_the_cache(self) -> None:
        self.write("w.cu", "__global__ void k() { int unused; }")
        for _ in range(2):
            result = self.tool("compile", "w.cu", "--arch", "80", "-o", "-")
            self.assertEqual(result.returncode, 0)
            self.assertIn(b"w.cu(1): warning", result.stderr)
            self.assertNotIn(b"warning", result.stdout)

    def test_a_failure_reports_every_file_and_writes_none(self) -> None:
        self.write("worse.cu", "nonsense")
        self.write("a.ptx", "kept")
        self.write("bad.ptx", "kept")
        errors = self.fails("a.cu", "bad.cu", "worse.cu", "--arch", "sm_80")
        self.assertIn("bad.cu(2): error", errors)
        self.assertIn("worse.cu(1): error", errors)
        self.assertNotIn(".cpp", errors)

    def test_an_output_that_cannot_be_written_leaves_the_others(self) -> None:
        self.write("a.ptx", "kept")
        (self.folder / "b.ptx").mkdir()
        self.assertIn("cannot write b.ptx", self.fails("a.cu", "b.cu"))

    def test_bad_requests_are_named(self) -> None:
        self.write("again/a.cu", "")
        for words, message in [
            (["absent.cu"], "cannot read absent.cu"),
            (["a.cu", "--arch", "hopper"], '"hopper" is not an architecture'),
            (["a.cu", "--arch", "sm_10"], "sm_10"),
            (["a.cu", "--emit", "sass"], "sass"),
            (["a.cu", "-o", "a.fatbin"], "cannot make a .fatbin"),
            (["a.cu", "-j", "0"], "-j"),
            (["a.cu", "--kernel", "missing"], "missing"),
            (["a.cu", "-o", "./a.cu"], "overwrite the source"),
            (["a.cu", "-o", "no/such/a.ptx"], "cannot write no/such/a.ptx"),
            (["a.cu", "b.cu", "-o", "one.ptx"], "must be a folder"),
            (["a.cu", "b.cu", "--emit", "cubin", "-o", "-"], "one file"),
            (["a.cu", "again/a.cu"], "both be written to a.ptx"),
        ]:
            with self.subTest(words):
                self.assertIn(message, self.fails(*words))

    def test_flags_that_change_the_form_do_not_leave_an_empty_file(self) -> None:
        self.assertIn("gave no ptx", self.fails("a.cu", CUJIT_FLAGS="-dlto"))

    def test_a_missing_nvrtc_is_reported_once(self) -> None:
        errors = self.fails("a.cu", "b.cu", CUJIT_NVRTC="/no/libnvrtc.so")
        self.assertEqual(errors.count("cannot load NVRTC"), 1)

    def test_writes_through_links_and_into_pipes(self) -> None:
        (self.folder / "link").symlink_to("target")
        self.compile("a.cu", "-o", "link")
        self.assertTrue((self.folder / "link").is_symlink())

        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.compile("a.cu", "-o", "pipe")
        self.assertEqual(os.read(reader, 1 << 16), self.read("target"))
        self.assertTrue(stat.S_ISFIFO((self.folder / "pipe").stat().st_mode))

    def test_a_terminal_sees_progress_that_is_then_erased(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run(
            [TOOL, "compile", "a.cu", "b.cu", "--arch", "sm_80"],
            cwd=self.folder,
            env={**self.environment, "TERM": "xterm"},
            stderr=terminal,
            check=True,
        )
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        self.assertIn(b"[0/2] compiling", shown)
        last, blanks = shown.split(b"\r")[-3:-1]
        self.assertEqual((blanks, shown[-2:]), (b" " * len(last), b"\r$"))


if __name__ == "__main__":
    TOOL = os.path.abspath(sys.argv.pop(1))
    unittest.main()
