#include <nlohmann/json.hpp>
#include <set>

#include "compile/nvrtc_job.hpp"
#include "compile/scan/include_graph.hpp"
#include "compile/support.hpp"
#include "loader/nvrtc.hpp"

namespace cujit::test {
namespace {

class Includes : public CompileTest {
 protected:
  Binary compile(const std::string& directives, const std::vector<Define>& defines = {}) const {
    return Program{directives + stores_value, path("src/k.cu")}.compile(
        {.defines = defines, .include_dirs = {path("first"), path("second")}});
  }

  /// Checks that the compile is cached, and that writing `file` changes its result.
  void expect_sees(const std::string& directives, const std::string& file,
                   const std::string& text = "#define VALUE 22",
                   const std::vector<Define>& defines = {}) const {
    EXPECT_THAT(compile(directives, defines), Stores(11));
    EXPECT_TRUE(compile(directives, defines).from_cache());
    write(file, text);
    EXPECT_THAT(compile(directives, defines), Stores(22));
  }

  /// NVRTC, left to find the headers itself.
  static detail::NvrtcResult plain_nvrtc(const std::string& file,
                                         std::vector<std::string> options) {
    const auto& nvrtc = detail::open_nvrtc(detail::locate_nvrtc(configuration(), {}), {});
    return detail::call_nvrtc(nvrtc, {.name = file, .arch = default_arch}, read(file),
                              std::move(options));
  }
};

TEST_F(Includes, AnEditThatKeepsSizeAndTimeIsSeen) {
  write("src/a.h", "#include <sub/b.h>");
  write("second/sub/b.h", "#include \"../c.h\"");
  const std::string file = write("second/c.h", "#define VALUE 11");
  const auto time = fs::last_write_time(file);
  EXPECT_THAT(compile("#include \"a.h\""), Stores(11));
  fs::last_write_time(write("second/c.h", "#define VALUE 22"), time);
  EXPECT_THAT(compile("#include \"a.h\""), Stores(22));
}

TEST_F(Includes, AnUnusedHeaderMayChange) {
  const std::string source =
      "/*\n#include <u.h> */\nconst char text[] = R\"x(\n#include <u.h>)x\";\n"
      "// \\\n#include <u.h>\n#define VALUE sizeof text";
  write("first/u.h", "1");
  EXPECT_THAT(compile(source), Stores(16));
  write("first/u.h", "2");
  EXPECT_TRUE(compile(source).from_cache());
}

TEST_F(Includes, AHeaderThatNewlyShadowsAnotherIsSeen) {
  write("second/a.h", "#define VALUE 11");
  expect_sees("#include <a.h>", "first/a.h");
}

TEST_F(Includes, AHeaderThatShadowsTheToolkitsFromWithinItIsSeen) {
  expect_sees("#include <cuda/std/climits>\n#ifndef VALUE\n#define VALUE 11\n#endif",
              "first/cuda/std/detail/__config",
              "#define VALUE 22\n#include_next <cuda/std/detail/__config>");
}

TEST_F(Includes, AnOddlyWrittenDirectiveIsSeen) {
  write("src/a.h", "#define VALUE 11");
  expect_sees("enum { n = 1'0 };\n /**/ # /*\n*/ inc\\\nlude \"a.h\" // it's", "src/a.h");
}

TEST_F(Includes, AHeaderNamedByAMacroIsSeen) {
  write("first/impl_a.h", "#define VALUE 11");
  write("src/macros.h",
        "#define STR2(x) #x\n#define STR(x) STR2(x)\n"
        "#define CAT2(a, b) a##b\n#define CAT(a, b) CAT2(a, b)");
  expect_sees("#include \"macros.h\"\n#include STR(CAT(impl_, KIND).h)", "first/impl_a.h",
              "#define VALUE 22", {"KIND=a"});
}

TEST_F(Includes, AHeaderNamedByAMacroDoesNotStandInForTheToolkitsNamesake) {
  // Cooperative groups have a "helpers.h" of their own.
  const std::string source = "#include <cooperative_groups.h>\n#include NAME";
  write("src/helpers.h", "enum { VALUE = 11 };");
  expect_sees(source, "src/helpers.h", "enum { VALUE = 22 };", {"NAME=\"helpers.h\""});

  Program program{source + stores_value};
  program.add_header("helpers.h", "enum { VALUE = 33 };");
  EXPECT_THAT(program.compile({.defines = {"NAME=\"helpers.h\""}}), Stores(33));
}

TEST_F(Includes, AMacroNameThatMeansTwoFilesIsSeen) {
  write("first/a.h", "#include NAME");
  write("first/own.h", "#define A 10");
  write("src/own.h", "#define B 1");
  expect_sees(
      "#define NAME \"own.h\"\n#include <a.h>\n#include NAME\n#include <cmath>\n"
      "#define VALUE A + B",
      "src/own.h", "#define B 12");
}

TEST_F(Includes, AHeaderThatOnlyTheCompilerCanNameIsNeverStale) {
  const std::string source =
      "#define STR2(x) #x\n#define STR(x) STR2(x)\n#include STR(arch/__CUDA_ARCH__)";
  write("first/arch/750", "#define VALUE 11");
  EXPECT_THAT(compile(source), Stores(11));
  write("first/arch/750", "#define VALUE 22");
  EXPECT_THAT(compile(source), Stores(22));
}

TEST_F(Includes, AHeaderThatIsProbedForIsSeenToAppear) {
  const std::string choice = "\n#define VALUE 22\n#else\n#define VALUE 11\n#endif";
  expect_sees("#if __has_include(\"a.h\")" + choice, "src/a.h", "");
  expect_sees("#define HAS(x) __has_include(<x.h>)\n#if 1 && HAS(b)" + choice, "second/b.h", "");
  expect_sees("#if __has_include(NAME)" + choice, "first/c.h", "", {"NAME=<c.h>"});
}

#ifndef _WIN32
TEST_F(Includes, TheHostsStandardHeadersAreNotFoundBesideItsLibraries) {
  const Program program{"#include <stdlib.h>\n#include <math.h>\n#define VALUE 11" + stores_value};
  EXPECT_THAT(program.compile({.include_dirs = {"/usr/include/"}}), Stores(11));
}
#endif

TEST_F(Includes, APreIncludeIsSeen) {
  configure({.flags = {{"--pre-include=a.h"}}});
  write("first/a.h", "#define VALUE 11");
  expect_sees("", "first/a.h");
}

TEST_F(Includes, PragmaOnceHoldsHoweverTheFileIsReached) {
  write("first/a.h", "#pragma once\n#include \"a.h\"\nenum { VALUE = 11 };");
  link("first/a.h", "first/link.h");
  EXPECT_THAT(compile("#include <a.h>\n#include \"../first/a.h\"\n#include <link.h>"), Stores(11));
}

TEST_F(Includes, HeadersInMemoryFindEachOtherAndWin) {
  write("src/lib/a.h", "#error on disk");
  Program program{"#include \"lib/a.h\"" + stores_value, path("src/k.cu")};
  program.add_header("lib/a.h", "#include \"b.h\"")
      .add_header("lib/b.h", "#include \"../c.h\"")
      .add_header("c.h", "#define VALUE 11");
  EXPECT_THAT(program.compile(), Stores(11));
  EXPECT_TRUE(program.add_header("unused.h", "").compile().from_cache());
}

TEST_F(Includes, ABinaryHeaderIsAnErrorOnlyIfIncluded) {
  write("src/a.h", std::string{"a\0b", 3});
  EXPECT_THAT(compile("#if 0\n#include \"a.h\"\n#endif\n#define VALUE 11"), Stores(11));
  EXPECT_THAT(message_of<CompileError>([&] { compile("#include \"a.h\""); }), HasSubstr("NUL"));
}

TEST_F(Includes, AMovedTreeHitsUnlessItsPathIsInTheOutput) {
  const std::pair<std::string, bool> cases[] = {{"*x = 1;", true},
                                                {"assert(*x);", false},
                                                {"*x = sizeof __FILE__;", false},
                                                {"int u;", false}};
  for (const auto& [body, hits] : cases) {
    const auto compile_in = [&, &statement = body](const std::string& place) {
      write(place + "/a.h", "__global__ void k(int* x) { " + statement + " }");
      return Program::from_file(write(place + "/k.cu", "#include \"a.h\"")).compile();
    };
    compile_in("here");
    EXPECT_TRUE(compile_in("here").from_cache()) << body;
    EXPECT_EQ(compile_in("there").from_cache(), hits) << body;
  }
}

TEST_F(Includes, TheScanCoversEveryFileThatNvrtcReadsForCub) {
  if (nvrtc_version() < NvrtcVersion{12, 8}) GTEST_SKIP() << "this NVRTC cannot list its headers";
  const std::string file = KERNELS_FOLDER "/toolkit_libraries.cuh";
  const std::vector<std::string> toolkit = nvrtc_info().include_dirs;
  std::vector<std::string> options{"--fdevice-time-trace=" + path("trace")};
  for (const std::string& include : toolkit) options.push_back("-I" + include);
  ASSERT_EQ(plain_nvrtc(file, options).log, "");

  std::set<fs::path> scanned;
  const detail::Flags flags{{}, {}, {}};
  for (const detail::SourceFile& found :
       detail::scan_includes(*detail::data_of(Program::from_file(file)), flags, toolkit,
                             detail::Depth::all_files)
           .files) {
    if (fs::path{found.path}.has_root_directory()) scanned.insert(fs::canonical(found.path));
  }
  std::size_t headers = 0;
  const auto trace = nlohmann::json::parse(read(path("trace.json")));
  for (const auto& event : trace["traceEvents"]) {
    if (!event.contains("args")) continue;
    const std::string header = event["args"].value("detail", "");
    if (!fs::path{header}.is_absolute() || !fs::exists(header)) continue;
    EXPECT_TRUE(scanned.contains(fs::canonical(header))) << header;
    ++headers;
  }
  EXPECT_GT(headers, 500U);
}

TEST_F(Includes, LibrariesThatNameHeadersByMacrosAreCached) {
  const std::string source =
      "#include <thrust/detail/preprocessor.h>\n#include <cuda/std/version>\n"
      "#ifdef _CCCL_HAS_INCLUDE\n#if _CCCL_HAS_INCLUDE(<b.h>)\n#error\n#endif\n#endif\n"
      "#include THRUST_PP_STRINGIZE(CONFIG)";
  if (nvrtc_version() < NvrtcVersion{13, 0}) GTEST_SKIP() << "needs CCCL 3";
  write("first/a.h", "#define VALUE 11");
  expect_sees(source, "first/a.h", "#define VALUE 22", {"CONFIG=a.h"});
}

}  // namespace
}  // namespace cujit::test
