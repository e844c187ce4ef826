#include "tune/store.hpp"

#include <bit>

#include "tune/support.hpp"

namespace cujit::test {
namespace {

using detail::TuningStore;

constexpr detail::Digest some_key{0x0123456789abcdef, 0xfedcba9876543210};
const std::string some_file = "tunings/" + some_key.hex() + ".bin";
const detail::TuningRecord some_record{
    "5eed",
    {{1, Outcome::timed, std::bit_cast<std::uint32_t>(0.25F), 25, ""},
     {0, Outcome::compile_failed, 0, 0, "k.cu(3): too wide"}}};

TEST(Store, OpensAFileOfFormat1) {
  const ScratchFolder folder;
  fs::create_directory(folder / "tunings");
  fs::permissions(folder / "tunings", fs::perms::owner_all);
  fs::copy_file(STORED_FOLDER "/format-1.bin", folder / some_file);
  EXPECT_EQ(TuningStore{folder.path()}.find(some_key), some_record);
}

TEST(Store, TakesAnyDamageForAMiss) {
  const ScratchFolder folder;
  const TuningStore store{folder.path()};
  store.store(some_key, some_record);
  ASSERT_EQ(store.find(some_key), some_record);
  const std::string whole = read_file(folder / some_file);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, i)}) {
      write_file(folder / some_file, damaged);
      EXPECT_FALSE(store.find(some_key)) << "at byte " << i;
    }
  }
}

TEST(Store, TakesAHugeFileForAMissWithoutReadingIt) {
  const ScratchFolder folder;
  const TuningStore store{folder.path()};
  store.store(some_key, some_record);
  fs::resize_file(folder / some_file, std::uint64_t{1} << 40);  // Sparse.
  EXPECT_FALSE(store.find(some_key));
  store.store(some_key, some_record);
  EXPECT_EQ(store.find(some_key), some_record);
}

TEST(Store, DoesNotMakeRoomForARecordThatCannotFit) {
  const ScratchFolder folder;
  const TuningStore store{folder.path(), 2 * 8192};
  store.store(some_key, some_record);
  store.store({1, 1}, {std::string(3 * 8192, 'x'), {}});
  EXPECT_EQ(store.count(), 1);
  EXPECT_EQ(store.find(some_key), some_record);
}

TEST(Store, IgnoresAFileUnderAnotherKeysName) {
  const ScratchFolder folder;
  const TuningStore store{folder.path()};
  const detail::Digest other{1, 2};
  store.store(some_key, some_record);
  fs::rename(folder / some_file, folder / ("tunings/" + other.hex() + ".bin"));
  EXPECT_FALSE(store.find(other));
}

TEST(Store, DropsWhatWasUsedLongestAgo) {
  const ScratchFolder folder;
  const TuningStore store{folder.path(), 2 * 8192};
  store.store({1, 1}, some_record);
  store.store(some_key, some_record);
  fs::last_write_time(folder / some_file, fs::file_time_type::clock::now() - std::chrono::hours{1});
  store.store({2, 2}, some_record);
  EXPECT_EQ(store.count(), 2);
  EXPECT_FALSE(store.find(some_key));
}

TEST(Store, ClearsItsOwnFilesOnly) {
  const ScratchFolder folder;
  const TuningStore store{folder.path()};
  store.store(some_key, some_record);
  write_file(folder / "tunings/notes.txt", "mine");
  store.clear();
  EXPECT_FALSE(store.find(some_key));
  EXPECT_EQ(read_file(folder / "tunings/notes.txt"), "mine");
}

}  // namespace
}  // namespace cujit::test
