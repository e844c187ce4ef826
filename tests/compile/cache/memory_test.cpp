#include "compile/cache/cache.hpp"
#include "compile/cache/fixture.hpp"

namespace cujit::test {
namespace {

TEST_F(Caching, MemoryKeepsOnlyTheMostRecentlyUsedEntries) {
  const Binary binary = compile_as_new_process();
  const detail::Cache cache{{.cache = false}, detail::Cache::WhenOff::keep_in_memory};
  const auto holds = [&](std::uint64_t number) {
    const detail::Digest key{0, number};
    return cache.find({&key, 1}).has_value();
  };

  for (std::uint64_t number = 0; number < 1024; ++number) cache.store({0, number}, binary);
  EXPECT_TRUE(holds(0));
  cache.store({0, 1024}, binary);
  EXPECT_TRUE(holds(0));
  EXPECT_FALSE(holds(1));
  EXPECT_TRUE(holds(2));
  EXPECT_TRUE(holds(1024));
}

}  // namespace
}  // namespace cujit::test
