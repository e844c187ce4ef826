#include "tune/space.hpp"

#include "tune/support.hpp"

namespace cujit::test {
namespace {

detail::Space space_of(TuneOptions options) {
  if (options.kernel.empty()) options.kernel = "k";
  options.config = [](const Variant&) { return LaunchConfig{}; };
  return {options, Arch{8, 0}, {}};
}

TEST(Space, HoldsEveryCombinationThatIsAccepted) {
  std::vector<std::string> names;
  const auto space = space_of({.defines = {{"A", std::vector{1, 2, 3}}},
                               .blocks = {32, {8, 4}, {2, 1, 2}},
                               .where = [](auto& v) { return v["A"] != 2 && v.block().x != 32; }});
  names.reserve(space.points.size());
  for (const auto& point : space.points) names.push_back(point.variant.to_string());
  EXPECT_THAT(names,
              ElementsAre("A=1 block=8x4", "A=1 block=2x1x2", "A=3 block=8x4", "A=3 block=2x1x2"));
}

TEST(Space, CompilesOnceForVariantsThatDifferOnlyInTheirLaunch) {
  const auto space = space_of({.defines = {{"FAST", {true}}},
                               .template_args = {{"T", {type<float>, "ns::Pair"}}, {"N", {-4}}},
                               .launch_params = {{"waves", {1, 2, 3}}},
                               .blocks = {32, 64},
                               .compile = {.defines = {"B=2"}}});
  EXPECT_THAT(space.points, SizeIs(12));
  ASSERT_THAT(space.builds, SizeIs(2));
  EXPECT_THAT(space.build_of(5).options.kernels, ElementsAre("k<float, -4>"));
  EXPECT_THAT(space.build_of(6).options.kernels, ElementsAre("k<ns::Pair, -4>"));
  EXPECT_THAT(space.builds[1].options.defines, ElementsAre(Define{"B=2"}, Define{"FAST=true"}));
  EXPECT_EQ(space.builds[1].options.arch, (Arch{8, 0}));
}

TEST(Space, RefusesMalformedOptions) {
  const std::vector<int> many = counting(1000);
  const std::pair<TuneOptions, const char*> cases[]{
      {{.defines = {{"A", std::vector<int>{}}}}, "A has no values"},
      {{.defines = {{"A", {1, 1}}}}, "A lists 1 twice"},
      {{.defines = {{"", {1}}}}, "no name"},
      {{.defines = {{"A", {1}}}, .launch_params = {{"A", {2}}}}, "two axes are named A"},
      {{.defines = {{"A", {1}}}, .compile = {.defines = {"A=2"}}}, "A is both"},
      {{.defines = {{"A", many}, {"B", many}, {"C", many}}}, "combinations"},
      {{.kernel = "k<int>", .template_args = {{"N", {1}}}}, "already has template arguments"},
      {{.blocks = {16, 16}}, "{{16, 16}}"},
      {{.blocks = {1, 2}, .where = [](auto&) { return false; }}, "none of the 2 variants"},
      {{.budget = std::chrono::seconds{-1}}, ".budget"},
      {{.repeats = 0}, ".repeats is 0"},
  };
  for (const auto& each : cases) EXPECT_ERROR(space_of(each.first), ArgumentError, each.second);
  EXPECT_ERROR(detail::Space({}, {}, {}), ArgumentError, ".kernel needs");
  EXPECT_ERROR(detail::Space({.kernel = "k"}, {}, {}), ArgumentError, ".config needs");
}

TEST(Variant, SaysWhatItLacks) {
  const Variant variant{{{"N", 4}, {"T", "float"}}, std::nullopt};
  EXPECT_ERROR(variant["M"], ArgumentError, "N=4 T=float has no axis named \"M\"");
  EXPECT_ERROR(variant["T"], ArgumentError, "not an integer");
  EXPECT_ERROR(variant.block(), ArgumentError, "no block");
}

}  // namespace
}  // namespace cujit::test
