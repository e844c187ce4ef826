#include "loader/nvrtc_search.hpp"
#include "platform/file_lock.hpp"
#include "platform/scratch_file.hpp"
#include "platform/shared_library.hpp"
#include "platform/toolkit_names.hpp"
#include "windows/support.hpp"

// These need windows.h first.
#include <sddl.h>

namespace cujit::test {
namespace {

using namespace platform;
using Paths = WindowsTest;
using Caching = WindowsTest;
using FindingLibraries = WindowsTest;
using Tool = WindowsTest;

TEST_F(Paths, KnowDrivesSharesAndBothSeparators) {
  for (const char* absolute : {"C:/a", "c:\\a", R"(\\server\share)", "/a"}) {
    EXPECT_EQ(join_path("D:/b", absolute), absolute);
  }
  EXPECT_FALSE(is_absolute("C:a"));
  EXPECT_EQ(parent_path("C:\\a/b\\c"), "C:\\a/b");
  EXPECT_EQ(parent_path("C:\\a"), "C:\\");
  EXPECT_EQ(parent_path("C:/"), "C:/");
  EXPECT_EQ(file_name("C:/a\\k.cu"), "k.cu");
  EXPECT_FALSE(is_file(put("a", "") + '\0' + "b"));
}

TEST_F(Paths, MayBeLongAndInAnyScript) {
  const std::string deep = foreign + '/' + std::string(150, 'a') + '/' + std::string(150, 'b');
  const std::string header = put(deep + "/include/значение.h", "#define VALUE 11");
  const std::string file = put(deep + "/k.cu", "#include <значение.h>" + stores_value);
  configure({.cache_dir = parent_path(file) + "/cache"});
  const CompileOptions options{.include_dirs = {parent_path(header)}};
  EXPECT_THAT(Program::from_file(file).compile(options), Stores(11));
  detail::forget_cached_binaries();
  EXPECT_TRUE(Program::from_file(file).compile(options).from_cache());
}

TEST_F(Paths, InAnyScriptAlsoReachNvrtcItself) {
  const std::string header = put(foreign + "/arch/750", "#define VALUE 11");
  const Program program{
      "#define STR2(x) #x\n#define STR(x) STR2(x)\n#include STR(arch/__CUDA_ARCH__)" +
      stores_value};
  EXPECT_THAT(program.compile({.include_dirs = {parent_path(parent_path(header))}}), Stores(11));
}

TEST_F(Paths, InAnyScriptMayNameASource) {
  EXPECT_THAT(Program(stores_value, "ядро.cu").compile({.defines = {"VALUE=11"}}), Stores(11));
  const std::string file = put(foreign + "/ядро.cu", "\nwrong;");
  EXPECT_THAT(message_of<CompileError>([&] { Program::from_file(file).compile(); }),
              HasSubstr(file + "(2)"));
}

TEST_F(Paths, WithBackslashesStandInDiagnosticsAsGiven) {
  put("src/new.h", "\nwrong;");
  put("src/k.cu", "#include \"new.h\"");
  const std::string file = folder.string() + "\\src\\k.cu";
  EXPECT_THAT(message_of<CompileError>([&] { Program::from_file(file).compile(); }),
              HasSubstr(folder.string() + "\\src/new.h(2)"));
}

TEST_F(Paths, OfScratchFilesGoAfterUse) {
  std::string name;
  {
    const ScratchFile file;
    name = file.path();
    std::ofstream{name} << "text";
    EXPECT_EQ(file.read(), "text");
  }
  EXPECT_FALSE(file_status(parent_path(name)));
}

TEST_F(Caching, IsUnderLocalAppDataAndAHitOpensNoNvrtc) {
  const std::string file = put(foreign + "/k.cu", "");
  const Variables variables{{"CUJIT_CACHE_DIR", ""}, {"LOCALAPPDATA", parent_path(file)}};
  EXPECT_EQ(client("sync", file, variables).output(), "miss nvrtc");
  EXPECT_EQ(client("sync", file, variables).output(), "hit");
  EXPECT_TRUE(is_folder(parent_path(file) + "/cujit"));
}

TEST_F(Caching, AFolderThatCannotBeUsedCostsOnlyTime) {
  const std::string file = put("k.cu", "");
  EXPECT_EQ(client("sync", file, {{"CUJIT_CACHE_DIR", file}}).output(), "miss nvrtc");
  EXPECT_EQ(client("async", file, {{"CUJIT_CACHE_DIR", ""}, {"LOCALAPPDATA", ""}}).output(),
            "miss");
}

TEST_F(Caching, ProcessesThatWantOneKernelCompileItOnce) {
  const std::string file = put("k.cu", "");
  const Child clients[]{client("sync", file), client("sync", file), client("sync", file)};
  EXPECT_THAT((std::vector{clients[0].output(), clients[1].output(), clients[2].output()}),
              testing::UnorderedElementsAre("hit", "hit", "miss nvrtc"));
}

TEST_F(Caching, ALockExcludesOthersAndLeavesNoFile) {
  {
    FileLock held{path("lock")};
    EXPECT_EQ(held.try_lock(), FileLock::Attempt::taken);
    EXPECT_EQ(FileLock{path("lock")}.try_lock(), FileLock::Attempt::busy);
  }
  EXPECT_THAT(list_folder(path("")), IsEmpty());
  EXPECT_EQ(FileLock{path("absent/lock")}.try_lock(), FileLock::Attempt::impossible);
}

TEST_F(Caching, AFileInUseIsKeptWholeAndNoDraftIsLeft) {
  const std::string file = put("entry", "old");
  std::string why_not;
  {
    const std::ifstream reader{file};
    EXPECT_FALSE(replace_file(file, "new", why_not));
  }
  EXPECT_EQ(read_file(file), "old");
  EXPECT_TRUE(replace_file(file, "new", why_not));
  EXPECT_EQ(read_file(file), "new");
  EXPECT_THAT(list_folder(path("")), ElementsAre("entry"));
}

TEST_F(Caching, AFolderThatEveryoneCanWriteToIsNotTrusted) {
  ASSERT_TRUE(make_private_folders(path("shared")));
  EXPECT_TRUE(is_trusted_folder(path("shared")));
  PSECURITY_DESCRIPTOR rules = nullptr;
  ASSERT_TRUE(ConvertStringSecurityDescriptorToSecurityDescriptorW(
      L"D:(A;OICI;FA;;;WD)", SDDL_REVISION_1, &rules, nullptr));
  EXPECT_TRUE(
      SetFileSecurityW(native_path(path("shared")).c_str(), DACL_SECURITY_INFORMATION, rules));
  LocalFree(rules);
  EXPECT_FALSE(is_trusted_folder(path("shared")));
}

TEST_F(FindingLibraries, KnowsToolkitCondaAndWheelLayouts) {
  const std::string site = "Lib/site-packages/nvidia/";
  const std::pair<std::string, std::string> layouts[]{
      {"bin", "include"},
      {"bin/x64", "include"},
      {"Library/bin", "Library/include"},
      {site + "cu13/bin/x86_64", site + "cu13/include"},
      {site + "cuda_nvrtc/bin", site + "cuda_runtime/include"}};
  int count = 0;
  for (const auto& [library, headers] : layouts) {
    const std::string root = path(std::to_string(count++)) + '/';
    const std::string file = put(root + library + "/nvrtc64_120_0.dll", "");
    put(root + headers + "/cuda_runtime_api.h", "#define CUDART_VERSION 12020");
    EXPECT_THAT(detail::toolkit_library_folders({.cuda_path = root}, "cuda_nvrtc"),
                testing::Contains(root + library));
    EXPECT_EQ(major_in_name(file), 12);
    EXPECT_THAT(detail::toolkit_include_folders({}, file, 12),
                ElementsAre(real_path(root + headers)));
  }
}

TEST_F(FindingLibraries, SaysWhatWasTriedAndTheCure) {
  const auto failure = [&](const std::string& library) {
    return client("sync", put("k.cu", ""), {{"CUJIT_NVRTC", library}}).output();
  };
  EXPECT_THAT(failure(path("absent.dll")),
              AllOf(HasSubstr("no such file"), HasSubstr("CUDA_PATH")));
  EXPECT_THAT(failure(put("text.dll", "text")), HasSubstr("not a shared library"));
  EXPECT_THAT(failure("version.dll"), HasSubstr("lacks nvrtcVersion"));
}

TEST_F(FindingLibraries, NeverLooksInTheCurrentFolderNorForTheDriverOnPath) {
  std::string why_not;
  const std::string harmless = *read_file(SharedLibrary::open("version.dll", why_not)->path());
  put("planted.dll", harmless);
  const auto with_path = [&](const std::string& folders) {
    return client("sync", put("k.cu", ""), {{"PATH", folders}, {"CUJIT_NVRTC", "planted.dll"}})
        .output();
  };
  EXPECT_THAT(with_path(";.;C:"), HasSubstr("not trusted"));
  EXPECT_THAT(with_path('"' + folder.string() + '"'), HasSubstr("lacks nvrtcVersion"));

  put("nvcuda.dll", harmless);
  EXPECT_THAT(start("cujit", "info", {{"PATH", folder.string()}}).output(),
              AllOf(HasSubstr("nvcuda.dll"), Not(HasSubstr("lacks cuInit"))));
}

TEST_F(Tool, CompilesFilesWhoseNamesAreInAnyScript) {
  const std::string file = put(foreign + "/ядро.cu", "#define VALUE 11" + stores_value);
  const std::string folder_word = '"' + foreign;
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(start("cujit",
                    "compile --arch sm_75 " + folder_word + "\\ядро.cu\" -o " + folder_word + '"')
                  .output(),
              "");
  }
  EXPECT_THAT(read_file(parent_path(file) + "/ядро.ptx").value_or(""), HasSubstr(".entry _Z1kPi"));
  EXPECT_THAT(start("cujit", "compile нет.cu").output(), HasSubstr("cannot read нет.cu"));
}

TEST_F(Tool, WritesBytesToStandardOutputUnchangedAndClearsTheCache) {
  const Binary binary =
      Program::from_file(put("k.cu", "#define VALUE 10" + stores_value)).compile();
  EXPECT_EQ(
      start("cujit", "compile --arch sm_75 --emit cubin k.cu -o -").output(),
      std::string(reinterpret_cast<const char*>(binary.cubin().data()), binary.cubin().size()));
  EXPECT_THAT(cache_entries(), Not(IsEmpty()));
  EXPECT_THAT(start("cujit", "cache clear").output(), Not(HasSubstr("[failed]")));
  EXPECT_THAT(cache_entries(), IsEmpty());
}

}  // namespace
}  // namespace cujit::test
