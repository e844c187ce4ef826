#include "sim/exec/observer.hpp"

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

class Recorder final : public Observer {
 public:
  void launch_begin(const LaunchView& view) override {
    view_ = &view;
    shared = view.shared_variables();
  }
  void block_begin(std::uint64_t block) override { log.push_back(fmt::format("begin {}", block)); }
  void block_end(std::uint64_t block) override { log.push_back(fmt::format("end {}", block)); }
  void access(const Site& site, const Access& access) override {
    const unsigned lane = first_lane(site.lanes);

    const std::string address =
        access.space == Space::global ? "" : fmt::format(" at {}", access.addresses[lane]);
    const std::string value = access.values == nullptr
                                  ? ""
                                  : fmt::format(" = {}", static_cast<int>(*access.values[lane]));
    note(site, fmt::format("{} {}{}{}{}{}", name_of(access.space),
                           "rwa"[static_cast<int>(access.kind)], access.size,
                           access.ordering == Ordering::release ? " release" : "", address, value));
  }
  void fence(const Site& site, Ordering /*ordering*/, Scope scope) override {
    note(site, scope == Scope::device ? "device fence" : "other fence");
  }
  void barrier_arrive(const Site& site, unsigned barrier, unsigned /*threads*/, bool /*waits*/,
                      bool /*is_aligned*/) override {
    note(site, fmt::format("arrive {}", barrier));
  }
  void barrier_release(std::uint64_t /*block*/, unsigned barrier, std::uint32_t warps) override {
    log.push_back(fmt::format("release {} of {:x}", barrier, warps));
  }
  void warp_operation(const Site& site, const LaneMask* /*members*/, bool orders_memory) override {
    note(site, orders_memory ? "syncwarp" : "collective");
  }

  std::vector<std::string> log;
  std::vector<Extent> shared;

 private:
  static unsigned first_lane(LaneMask mask) {
    return static_cast<unsigned>(std::countr_zero(mask));
  }
  void note(const Site& site, std::string_view what) {
    log.push_back(
        fmt::format("{}: {:x} {}", view_->locate(site.location).ptx_line, site.lanes, what));
  }

  const LaunchView* view_ = nullptr;
};

TEST(Observer, SeesAccessesAndSynchronisationInOrder) {
  Recorder recorder;
  run_ptx(
      ".shared .b32 s[3]; .local .b64 l[2]; st.global.b32 [%own], 7;\n"
      "setp.eq.u32 %p0, %t, 1; cvta.shared.u64 %x0, s; selp.b64 %x0, %x0, %own, %p0; ld.b32 %r0, "
      "[%x0];\n"
      "ld.local.b64 %x1, [l+8]; atom.release.gpu.add.u32 %r0, [%out], 1; membar.gl;\n"
      "bar.warp.sync -1; bar.sync 3; ld.global.b8 %r0, [0];",
      {.block = {32}, .observer = &recorder});
  EXPECT_THAT(recorder.log,
              ElementsAre("begin 0", "6: ffffffff global w4 = 7", "7: fffffffd global r4",
                          "7: 2 shared r4 at 1024", "8: ffffffff local r8 at 8",
                          "8: ffffffff global a4 release", "8: ffffffff device fence",
                          "9: ffffffff syncwarp", "9: ffffffff arrive 3", "release 3 of 1",
                          "9: ffffffff global r1"));
  EXPECT_THAT(recorder.shared.at(1), ::testing::FieldsAre("s", 1024, 12));
}

TEST(Observer, GetsTheSameScheduleEachTime) {
  Simulation simulation{kernel_ptx("red.add.u32 [%out], 1; wait: ld.volatile.b32 %r0, [%out];"
                                   "setp.lt.u32 %p0, %r0, 512; @%p0 bra wait;"),
                        4};
  std::array<Recorder, 2> recorders;
  for (Recorder& recorder : recorders) {
    simulation.run("k", {.grid = {8}, .block = {64}, .observer = &recorder},
                   simulation.device.allocate<unsigned>(1).data());
  }
  EXPECT_THAT(recorders[0].log, ::testing::Contains("end 7"));
  EXPECT_EQ(recorders[0].log, recorders[1].log);
}

}  // namespace
}  // namespace cujit::sim::testing
