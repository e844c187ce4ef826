#include "compile/support.hpp"
#include "loader/nvrtc_search.hpp"

namespace cujit::test {
namespace {

class FindingNvrtc : public CompileTest {
 protected:
  /// Lays out a toolkit's files, and checks that both are found from `root`.
  void expect_found(const std::string& root, const std::string& library, const std::string& headers,
                    int major) const {
    const std::string file = write(library + "/libnvrtc.so." + std::to_string(major), "");
    write(headers + "/cuda_runtime_api.h",
          "#define CUDART_VERSION " + std::to_string(major) + "020");
    const Config config{.cuda_path = path(root)};
    EXPECT_THAT(detail::toolkit_library_folders(config, "cuda_nvrtc"),
                testing::Contains(path(library)));
    EXPECT_THAT(detail::toolkit_include_folders({}, file, major),
                testing::Contains(fs::canonical(path(headers))));
    EXPECT_THAT(detail::toolkit_include_folders(config, file, major + 1), IsEmpty());
  }

  std::string compile_with(const std::string& environment) const {
    return output_of(client("sync", write("k.cu", ""), environment));
  }
};

TEST_F(FindingNvrtc, KnowsToolkitCondaAndWheelLayouts) {
  const std::string site = "/lib/python3.12/site-packages/nvidia/";
  expect_found("toolkit", "toolkit/lib64", "toolkit/include", 13);
  expect_found("cu13", "cu13/lib", "cu13/include", 13);
  expect_found("new", "new" + site + "cu13/lib", "new" + site + "cu13/include", 13);
  expect_found("old", "old" + site + "cuda_nvrtc/lib", "old" + site + "cuda_runtime/include", 12);
#ifdef __x86_64__
  expect_found("conda", "conda/lib", "conda/targets/x86_64-linux/include", 12);
#endif
}

TEST_F(FindingNvrtc, DescribesTheOneInUse) {
  const NvrtcInfo info = nvrtc_info();
  EXPECT_TRUE(info.found) << info.error;
  EXPECT_GE(info.version, (NvrtcVersion{12, 0}));
  EXPECT_TRUE(fs::exists(info.include_dirs.at(0) + "/cuda_fp16.h"));
  EXPECT_THAT(nvrtc_archs(), testing::Contains(default_arch));
  EXPECT_THROW(configure({.nvrtc = path("other.so")}), ArgumentError);
}

TEST_F(FindingNvrtc, SaysWhatWasTriedAndTheCure) {
  const auto failure = [&](const std::string& library) {
    return compile_with("CUJIT_NVRTC=" + shell_word(library));
  };
  EXPECT_THAT(failure(path("absent.so")),
              AllOf(HasSubstr("absent.so: no such file"), HasSubstr("CUDA_PATH")));
  EXPECT_THAT(failure(write("text.so", "text")), HasSubstr("not a shared library"));
  EXPECT_THAT(failure(write("stubs/libnvrtc.so", "")), HasSubstr("stub"));
  EXPECT_THAT(failure("libm.so.6"), HasSubstr("lacks nvrtcVersion"));
}

TEST_F(FindingNvrtc, NeverLooksInTheCurrentFolder) {
  fs::create_symlink(nvrtc_info().path, path("libplanted.so"));
  EXPECT_THAT(
      output_of("cd " + shell_word(folder) + " && " +
                client("sync", write("k.cu", ""), "LD_LIBRARY_PATH=: CUJIT_NVRTC=libplanted.so")),
      HasSubstr("not trusted"));
}

TEST_F(FindingNvrtc, TellsOneToolkitsHeadersFromAnothers) {
  write("include/cub/version.cuh", "#define CUB_VERSION 300001");
  const std::string before = detail::toolkit_identity({path("include")});
  write("include/cub/version.cuh", "#define CUB_VERSION 300002");
  EXPECT_NE(detail::toolkit_identity({path("include")}), before);
}

}  // namespace
}  // namespace cujit::test
