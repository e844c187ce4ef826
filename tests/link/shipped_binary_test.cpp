#include <cujit/precompiled.hpp>

#include "link/parts.hpp"

namespace cujit::test {
namespace {

// Users keep such files. If the format must change, raise its version and keep this one readable.
TEST(SavedBinary, FormatOneStillLoads) {
  const Binary binary = Binary::load(SAVED_FOLDER "/scale-format-1.cujit");
  EXPECT_EQ(binary.arch(), (Arch{7, 5}));
  EXPECT_THAT(binary.ptx(), testing::HasSubstr("mul.f32"));
  EXPECT_EQ(binary.lowered_name("scale<float>"), "_Z5scaleIfEvPT_S0_");
  const std::vector<Parameter>& parameters = binary.find_kernel("scale<float>")->parameters;
  ASSERT_EQ(parameters.size(), 2U);
  EXPECT_EQ(parameters[0].type_name, "float*");
  EXPECT_EQ(parameters[0].pointee, (TypeInfo{TypeInfo::Kind::floating, 4, 4}));
  EXPECT_EQ(parameters[1].type, parameters[0].pointee);
}

Precompiled precompile(std::initializer_list<Arch> archs) {
  std::vector<Binary> binaries;
  for (const Arch arch : archs) binaries.push_back(square(Output::ptx, arch));
  return {"square.cu", binaries};
}

TEST(Precompiled, PicksTheNewestBinaryThatTheDeviceRuns) {
  const Precompiled all = precompile({{8, 6}, {7, 5}, {9, 0, 'a'}, {9, 0}, {8, 0}});
  EXPECT_EQ(all.binary({7, 5}).arch(), (Arch{7, 5}));
  EXPECT_EQ(all.binary({8, 0}).arch(), (Arch{8, 0}));
  EXPECT_EQ(all.binary({8, 9}).arch(), (Arch{8, 6}));
  EXPECT_EQ(all.binary({9, 0}).arch(), (Arch{9, 0, 'a'}));
  EXPECT_EQ(all.binary({12, 0}).arch(), (Arch{9, 0}));
}

TEST(Precompiled, ADeviceThatRunsNoneIsToldWhatThereIs) {
  const Precompiled hopper = precompile({{9, 0, 'a'}});
  EXPECT_THAT([&] { hopper.binary({8, 9}); },
              throws<ArgumentError>("square.cu", "sm_90a", "sm_89"));
  EXPECT_THROW(hopper.binary({10, 0}), ArgumentError);
}

}  // namespace
}  // namespace cujit::test
