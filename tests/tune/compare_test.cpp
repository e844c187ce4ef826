#include "tune/compare.hpp"

#include <limits>

#include "tune/support.hpp"

namespace cujit::test {
namespace {

template <class T>
std::string mismatch(std::vector<T> actual, std::vector<T> expected, Tolerance tolerance = {}) {
  return detail::first_mismatch(std::as_bytes(std::span{actual}),
                                std::as_bytes(std::span{expected}), detail::type_info<T>(),
                                tolerance)
      .value_or("none");
}

TEST(Compare, AddsTheRelativeAndAbsoluteTolerances) {
  const Tolerance tolerance{.relative = 0.125, .absolute = 1};
  EXPECT_EQ(mismatch<float>({1, -19, 13}, {0, -16, 16}, tolerance), "none");
  EXPECT_EQ(mismatch<float>({1, 19.5}, {0, 16}, tolerance), "element 1 is 19.5, not 16");
  EXPECT_EQ(mismatch<double>({-1.25}, {0}, tolerance), "element 0 is -1.25, not 0");
}

TEST(Compare, NeverPassesNanAndMatchesInfinityExactly) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double inf = std::numeric_limits<double>::infinity();
  for (const Tolerance tolerance : {Tolerance{}, Tolerance{inf, inf}}) {
    EXPECT_EQ(mismatch<double>({inf, -inf, 0}, {inf, -inf, 0}, tolerance), "none");
    for (const auto& [actual, expected] :
         {std::pair{nan, nan}, {nan, 1}, {1, nan}, {inf, 1}, {1, inf}, {inf, -inf}}) {
      EXPECT_NE(mismatch<double>({actual}, {expected}, tolerance), "none") << actual << expected;
    }
  }
}

TEST(Compare, WantsIntegersEqualWhateverTheTolerance) {
  const Tolerance loose{1, 10};
  EXPECT_EQ(mismatch<std::int8_t>({1, -2}, {1, -3}, loose), "element 1 is -2, not -3");
  EXPECT_EQ(mismatch<std::uint16_t>({65535}, {65534}, loose), "element 0 is 65535, not 65534");
  EXPECT_EQ(mismatch<int>({4, 5}, {4, 5}, loose), "none");
  EXPECT_NE(mismatch<std::uint64_t>({~0ULL}, {~0ULL - 1}, loose), "none");
}

}  // namespace
}  // namespace cujit::test
