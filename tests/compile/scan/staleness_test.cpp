#include "compile/compilation.hpp"
#include "compile/support.hpp"

namespace cujit::test {
namespace {

const std::string stringize = "#define STR2(x) #x\n#define STR(x) STR2(x)\n";
const std::string choice = "\n#define VALUE 22\n#else\n#define VALUE 11\n#endif";

class Staleness : public CompileTest {
 protected:
  Program program(const std::string& directives) const {
    return Program{directives + stores_value, path("src/k.cu")};
  }

  CompileOptions options() const {
    return {.include_dirs = {path("first"), path("second")}, .flags = {"-default-device"}};
  }
  Binary compile(const std::string& directives) const {
    return program(directives).compile(options());
  }
};

TEST_F(Staleness, AnEditBeforeTheToolkitIsScannedPoisonsNoEntry) {
  const std::string source = "#include <cuda.h>\n#include <a.h>";  // cuda.h wants <stdlib.h>.
  write("first/a.h", "#define VALUE 11");
  const CompileOptions kept = options();
  detail::Compilation begun{program(source), kept, {}};
  write("first/a.h", "#define VALUE 22");
  const detail::Cancellation never;
  begun.run({.cancellation = never});
  write("first/a.h", "#define VALUE 11");
  EXPECT_THAT(compile(source), Stores(11));
  EXPECT_TRUE(compile(source).from_cache());
}

TEST_F(Staleness, ALinkedHeadersMacroIncludeLooksBesideTheLink) {
  write("first/a.h", "#include NAME");
  write("first/own.h", "+ 1");
  write("second/own.h", "+ 10");
  link("first/a.h", "second/b.h");
  EXPECT_THAT(compile("#define NAME \"own.h\"\nenum { VALUE =\n#include <a.h>\n#include <b.h>\n};"),
              Stores(11));
}

TEST_F(Staleness, ACommentMayCloseAcrossALineBreak) {
  const std::string source = "/* *\\\n/\n#include \"" + path("a.h") + "\"\n/**/";
  write("a.h", "#define VALUE 11");
  EXPECT_THAT(compile(source), Stores(11));
  write("a.h", "#define VALUE 22");
  EXPECT_THAT(compile(source), Stores(22));
}

TEST_F(Staleness, AProbeNamedByTheCompilersMacroIsSeen) {
  const auto probe = [](const std::string& macro) {
    return stringize + "#if __has_include(STR(for/" + macro + "))" + choice;
  };
  EXPECT_THAT(compile(probe("__cplusplus")), Stores(11));
  write("first/for/201703L", "");
  EXPECT_THAT(compile(probe("__cplusplus")), Stores(22));

  const auto [major, minor] = nvrtc_version();
  write("first/for/" + std::to_string(1000 * major + 10 * minor), "");
  EXPECT_THAT(compile(probe("CUDART_VERSION")), Stores(22));
}

TEST_F(Staleness, AProbeNamedByTheToolkitsMacroIsSeen) {
  const auto has_it = [](const std::string& root) {
    return fs::exists(root + "/cuda/std/version");
  };
  if (std::ranges::none_of(nvrtc_info().include_dirs, has_it)) GTEST_SKIP() << "needs libcu++";
  const std::string source = stringize +
                             "#include <cuda/std/version>\n#if "
                             "__has_include(STR(for/_LIBCUDACXX_CUDA_ABI_VERSION_LATEST))" +
                             choice;
  EXPECT_THAT(compile(source), Stores(11));
  for (int version = 1; version < 20; ++version) write("first/for/" + std::to_string(version), "");
  EXPECT_THAT(compile(source), Stores(22));
}

TEST_F(Staleness, TheCurrentFolderServesOnlyAProgramThatLiesInIt) {
  const std::string probe = "#if __has_include(\"a.h\") || __has_include(<a.h>)" + choice;
  const std::string file = write("src/k.cu", "#include \"a.h\"" + stores_value);
  write("one/a.h", "#define VALUE 11");
  write("two/a.h", "#define VALUE 22");
  const fs::path before = fs::current_path();
  fs::current_path(path("one"));
  EXPECT_THROW(Program::from_file(file).compile(), CompileError);
  EXPECT_THAT(compile(probe), Stores(11));
  const Program here{read(file)};
  EXPECT_THAT(here.compile(), Stores(11));
  fs::current_path(path("two"));
  EXPECT_THAT(here.compile(), Stores(22));
  fs::current_path(before);
}

TEST_F(Staleness, ATimeMacroThatIsPastedOrInAKernelsNameBypassesTheCache) {
  const std::string pasted = "#define JOIN(a, b) a##b\n#define VALUE JOIN(__TI, ME__)[7]";
  compile(pasted);
  EXPECT_FALSE(compile(pasted).from_cache());

  const Program generic{"template <int N> __global__ void k(int* x) { *x = N; }"};
  generic.compile({.kernels = {"k<__TIME__[7]>"}});
  EXPECT_FALSE(generic.compile({.kernels = {"k<__TIME__[7]>"}}).from_cache());
}

TEST_F(Staleness, AFileOfOptionsForPtxasBypassesTheCache) {
  const CompileOptions flags{.flags = {"-Xptxas", "--options-file=" + write("ptxas.txt", "-O3")}};
  Program{saxpy_source}.compile(flags);
  EXPECT_FALSE(Program{saxpy_source}.compile(flags).from_cache());
}

TEST_F(Staleness, AHeaderWithAStandardNameIsSeenWithoutScanningTheToolkit) {
  const std::string source = "#include <cuda.h>\n#ifndef VALUE\n#define VALUE 11\n#endif";
  EXPECT_THAT(compile(source), Stores(11));
  for (const int value : {22, 33}) {
    write("first/stdlib.h", "#include \"value.h\"");
    write("first/value.h", "#define VALUE " + std::to_string(value));
    EXPECT_THAT(compile(source), Stores(value));
    EXPECT_TRUE(compile(source).from_cache());
  }
  EXPECT_FALSE(detail::scan_includes(*program(source).data(), {options(), {}, {}},
                                     nvrtc_info().include_dirs, detail::Depth::users_files)
                   .has_toolkit_files);
}

}  // namespace
}  // namespace cujit::test
