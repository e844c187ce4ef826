#include <atomic>
#include <set>

#include "compile/binary_data.hpp"
#include "compile/cache/maintenance.hpp"
#include "compile/support.hpp"

namespace cujit::test {
namespace {

using detail::digest_of;

class Caching : public CompileTest {
 protected:
  static Binary compile_as_new_process(int value = 11) {
    detail::forget_cached_binaries();
    return Program{stores_value}.compile({.defines = {{"VALUE", value}}});
  }

  std::string kernel_file() const { return write("k.cu", "#define VALUE 1" + stores_value); }
};

TEST_F(Caching, AHitIsWhatTheCompileGaveLogAndAll) {
  const Program program{"__global__ void k(float*) { int unused; }"};
  const Binary fresh = program.compile({.kernels = {"k"}});
  EXPECT_FALSE(fresh.from_cache());
  EXPECT_EQ(program.compile({.kernels = {"k"}}).data(), fresh.data());
  detail::forget_cached_binaries();
  const Binary hit = program.compile({.kernels = {"k"}});
  EXPECT_TRUE(hit.from_cache());
  EXPECT_EQ(hit.to_bytes(), fresh.to_bytes());
  EXPECT_THAT(hit.log(), HasSubstr("unused"));
}

TEST_F(Caching, EveryOptionIsInTheKey) {
  const Program program{"__device__ int v; __global__ void k() {}"};
  for (const CompileOptions& options : std::vector<CompileOptions>{{},
                                                                   {.arch = Arch{9, 0}},
                                                                   {.arch = Arch{9, 0, 'a'}},
                                                                   {.kernels = {"k"}},
                                                                   {.defines = {"A"}},
                                                                   {.defines = {"A=2"}},
                                                                   {.flags = {"--use_fast_math"}},
                                                                   {.variables = {"v"}},
                                                                   {.output = Output::ptx}}) {
    EXPECT_FALSE(program.compile(options).from_cache());
    EXPECT_TRUE(program.compile(options).from_cache());
  }
}

TEST_F(Caching, TimeMacrosAndTheSwitchBypassIt) {
  for (const char* value : {"__TIME__[0]", "__DATE__[0]"}) {
    Program{stores_value}.compile({.defines = {{"VALUE", value}}});
    EXPECT_FALSE(Program{stores_value}.compile({.defines = {{"VALUE", value}}}).from_cache());
  }
  configure({.cache = false});
  Program{""}.compile();
  EXPECT_FALSE(Program{""}.compile().from_cache());
  EXPECT_THAT(cache_entries(), IsEmpty());
}

TEST_F(Caching, AHitOpensNoNvrtcAndACompileNoDriver) {
  EXPECT_EQ(output_of(client("sync", kernel_file())), "miss libnvrtc");
  EXPECT_EQ(output_of(client("sync", kernel_file())), "hit");
}

TEST_F(Caching, ADamagedEntryIsAMissAndIsReplaced) {
  compile_as_new_process(22);
  const std::string other = read(cache_entries().at(0));
  detail::clear_cache();
  compile_as_new_process();
  const std::string entry = cache_entries().at(0);
  const std::string good = read(entry);
  std::string altered = good;
  altered[good.size() / 2] ^= 1;
  for (const std::string& bad : {std::string{}, good.substr(0, 100), altered, good + 'x', other}) {
    write(entry, bad);
    const Binary binary = compile_as_new_process();
    EXPECT_FALSE(binary.from_cache());
    EXPECT_THAT(binary, Stores(11));
    EXPECT_EQ(read(entry), good);
  }
}

TEST_F(Caching, AFolderThatCannotBeUsedCostsOnlyTime) {
  const std::string file = kernel_file();
  EXPECT_EQ(output_of(client("sync", file, "-u CUJIT_CACHE_DIR -u HOME -u XDG_CACHE_HOME")),
            "miss libnvrtc");
  EXPECT_EQ(output_of(client("sync", file, "CUJIT_CACHE_DIR=" + shell_word(file))),
            "miss libnvrtc");
  EXPECT_EQ(output_of("ulimit -f 1; " + client("async", file)), "miss libnvrtc");
  EXPECT_THAT(cache_entries(), IsEmpty());
}

TEST_F(Caching, TheFolderIsPrivateAndIsIgnoredIfAnyoneCanWriteToIt) {
  compile_as_new_process();
  const fs::path root = cache_entries().at(0).parent_path().parent_path();
  EXPECT_EQ(fs::status(root).permissions(), fs::perms::owner_all);
  fs::permissions(root, fs::perms::all);
  EXPECT_FALSE(compile_as_new_process().from_cache());
  EXPECT_THAT(detail::inspect_cache().state, HasSubstr("everyone can write"));
}

TEST_F(Caching, ACopyOfTheFolderServesAnotherUserReadOnly) {
  const std::string file = kernel_file();
  output_of(client("sync", file));
  fs::copy(path("cache"), path("image"), fs::copy_options::recursive);
  fs::copy(CLIENT_PATH, path("client"));
  output_of("chmod -R a=rX " + shell_word(folder));
  const std::string command =
      std::string{geteuid() == 0 ? "setpriv --reuid=65534 " : ""} + "env CUJIT_CACHE=on " +
      shell_word("CUJIT_CACHE_DIR=" + path("image")) + ' ' + shell_word(path("client")) + " sync ";
  EXPECT_EQ(output_of(command + shell_word(file)), "hit");
  EXPECT_EQ(output_of(command + shell_word(file) + " k"), "miss libnvrtc");
  output_of("chmod -R u+w " + shell_word(folder));
}

TEST_F(Caching, TheCapEvictsTheLeastRecentlyUsed) {
  configure({.cache_bytes = 45'000});
  const detail::Cache cache{configuration()};
  const auto is_kept = [&](int number) {
    std::this_thread::sleep_for(std::chrono::milliseconds{12});  // File times are that coarse.
    detail::forget_cached_binaries();
    const detail::Digest key = digest_of(number);
    return cache.find({&key, 1}).has_value();
  };
  for (int number = 0; number < 8; ++number) {
    cache.store(digest_of(number), detail::make_binary({.ptx = std::string(10'000, 'x')}));
    EXPECT_TRUE(is_kept(0));
    EXPECT_LE(detail::inspect_cache().bytes, 45'000U);
  }
  EXPECT_TRUE(is_kept(7));
  EXPECT_FALSE(is_kept(1));
}

TEST_F(Caching, ClearingRemovesEntriesAndNothingElse) {
  compile_as_new_process();
  const std::string note = write("cache/notes.txt", "mine");
  EXPECT_EQ(detail::inspect_cache().entries, 1U);
  EXPECT_EQ(detail::clear_cache(), 0U);
  EXPECT_THAT(cache_entries(), IsEmpty());
  EXPECT_EQ(read(note), "mine");
}

TEST_F(Caching, ThreadsThatWantOneKernelCompileItOnceEvenWithNoDisk) {
  configure({.cache_dir = kernel_file()});
  std::atomic<int> compiles{0};
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread =
        std::jthread{[&] { compiles += Program{saxpy_source}.compile().from_cache() ? 0 : 1; }};
  }
  threads.clear();
  EXPECT_EQ(compiles, 1);
}

TEST_F(Caching, ProcessesThatWantOneKernelCompileItOnce) {
  const std::string one = "echo $(" + client("sync", kernel_file()) + ") & ";
  EXPECT_EQ(output_of("(" + one + one + one + one + "wait) | sort"),
            "hit\nhit\nhit\nmiss libnvrtc\n");
}

TEST_F(Caching, AWriterThatIsKilledBlocksNobody) {
  const detail::Cache cache{configuration()};
  const auto die = []() -> Binary { std::_Exit(0); };
  EXPECT_EXIT(cache.find_or_make(digest_of(1), die), testing::ExitedWithCode(0), "");
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(
      cache.find_or_make(digest_of(1), [] { return detail::make_binary({.log = "made"}); }).log(),
      "made");
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds{60});
}

}  // namespace
}  // namespace cujit::test
