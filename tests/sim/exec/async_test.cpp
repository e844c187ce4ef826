#include <string>

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

constexpr std::string_view tile_and_barrier =
    ".shared .align 128 .b8 tile[128]; .shared .align 8 .b64 bar; .global .align 128 .b8 map[128];";
const std::string bulk_load = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes ";
const std::string bulk_store =
    "cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16; cp.async.bulk.commit_group;";
const std::string await_phase =
    "again: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra again;";

/// What the first of eight threads stores when it alone runs `body`. The output starts as 5, 6,
/// 0..., and the tile as 1, 2, 0...
std::vector<unsigned> alone(const std::string& body) {
  return results_of(
      "setp.ne.u32 %p0, %t, 0; @%p0 exit; st.global.v2.u32 [%out], {5, 6}; st.shared.v4.u32 "
      "[tile], {1, 2, 0, 0};"
      "mbarrier.init.shared.b64 [bar], 1;" +
          body,
      8, tile_and_barrier);
}

/// Stores what is at `address` as output `index`.
std::string note(const std::string& space, const std::string& address, int index) {
  return fmt::format("ld.{}.u32 %r0, [{}]; st.global.u32 [%out+{}], %r0;", space, address,
                     4 * index);
}

std::string fault_in_pair(const std::string& body) {
  return fault_of(
      run_ptx(body, {.grid = {2}, .block = {4}, .cluster = {2}}, tile_and_barrier).result);
}

TEST(LateCopies, AGroupLandsOnlyWhenItIsWaitedFor) {
  EXPECT_THAT(
      alone("cp.async.ca.shared.global [tile], [%out], 4; cp.async.commit_group;"
            "cp.async.ca.shared.global [tile+4], [%out+4], 4; cp.async.commit_group;" +
            note("shared", "tile", 2) + "cp.async.wait_group 1;" + note("shared", "tile", 3) +
            note("shared", "tile+4", 4) + "cp.async.wait_group 0;" + note("shared", "tile+4", 5)),
      ElementsAre(5, 6, 1, 5, 2, 6, 0, 0));
}

TEST(LateCopies, OneInNoGroupNeedsWaitAll) {
  EXPECT_THAT(alone("cp.async.ca.shared.global [tile], [%out], 4; cp.async.wait_group 0;" +
                    note("shared", "tile", 2) + "cp.async.wait_all;" + note("shared", "tile", 3)),
              ElementsAre(5, 6, 1, 5, 0, 0, 0, 0));
}

TEST(LateCopies, AWaitCompletesOnlyWhatItsPhaseNeeds) {
  EXPECT_THAT(
      alone("st.shared.u32 [tile+16], 9; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;" +
            bulk_load + "[tile], [%out], 16, [bar];" + bulk_load + "[tile+16], [%out], 16, [bar];" +
            note("shared", "tile", 4) + await_phase + note("shared", "tile", 5) +
            note("shared", "tile+16", 6)),
      ElementsAre(5, 6, 0, 0, 1, 5, 9, 0));
}

TEST(LateCopies, AStoreReadsAtOneWaitAndWritesAtTheOther) {
  EXPECT_THAT(
      alone(bulk_store +
            "st.shared.u32 [tile], 7; cp.async.bulk.wait_group.read 0; st.shared.u32 [tile], 8;" +
            note("global", "%out", 4) + "cp.async.bulk.wait_group 0;" + note("global", "%out", 5)),
      ElementsAre(7, 2, 0, 0, 5, 7, 0, 0));
}

TEST(LateCopies, AStoreLandsAtExit) {
  EXPECT_THAT(alone(bulk_store), ElementsAre(1, 2, 0, 0, 0, 0, 0, 0));
}

TEST(LateCopies, OneLandsWhenItsBlockCanDoNothingElse) {
  EXPECT_THAT(
      alone("cp.async.ca.shared.global [tile], [%out], 4;"
            "poll: ld.volatile.shared.u32 %r1, [tile]; setp.eq.u32 %p1, %r1, 1; @%p1 bra poll;" +
            note("shared", "tile", 2)),
      ElementsAre(5, 6, 5, 0, 0, 0, 0, 0));
}

TEST(LateCopies, AKernelThatNeverWaitsKeepsOnlySoMany) {
  EXPECT_EQ(alone("mov.u32 %r1, 0; more: cp.async.ca.shared.global [tile], [%out], 4;"
                  "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 2000; @%p1 bra more;" +
                  note("shared", "tile", 2))[2],
            5);
}

TEST(Mbarrier, AWaitThatGivesUpIsNoDeadlock) {
  EXPECT_EQ(
      alone("mov.u32 %r1, 0; more: mbarrier.test_wait.parity.shared.b64 %p1, [bar], 0; add.u32 "
            "%r1, %r1, 1;"
            "setp.lt.and.u32 %p2, %r1, 50000, !%p1; @%p2 bra more; st.global.u32 [%out], %r1;")[0],
      50000);
}

TEST(Mbarrier, AWaitThatCanNeverEndSaysWhatItLacks) {
  EXPECT_THAT(
      fault_in_pair(
          "mbarrier.init.shared.b64 [bar], 4; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 32;" +
          bulk_load + "[tile], [%out], 16, [bar];" + await_phase),
      AllOf(HasSubstr("deadlock"),
            HasSubstr("4 of 4 arrivals, and 64 bytes fewer than it expects")));
}

TEST(Clusters, AnAddressMappedToItsOwnBlockMeansThatBlockToAnother) {
  const Outcome outcome = run_ptx(R"(
    mov.u32 %r0, %cluster_ctarank; xor.b32 %r1, %r0, 1; add.u32 %r2, %r0, 100;
    st.shared.u32 [tile+8], %r2;
    barrier.cluster.arrive; barrier.cluster.wait;
    mapa.shared::cluster.u32 %r3, tile, %r0; add.u32 %r3, %r3, 8;
    mapa.shared::cluster.u32 %r4, tile, %r1; st.shared::cluster.u32 [%r4], %r3;
    barrier.cluster.arrive; barrier.cluster.wait;
    ld.shared.u32 %r5, [tile]; ld.shared::cluster.u32 %r6, [%r5];
    mad.wide.u32 %x0, %r0, 4, %out; st.global.u32 [%x0], %r6;
    barrier.cluster.arrive; barrier.cluster.wait;)",
                                  {.grid = {2}, .block = {2}, .cluster = {2}}, tile_and_barrier);
  EXPECT_THAT(outcome.out, ElementsAre(101, 100));
}

TEST(Clusters, BadAddressesAndSizesFault) {
  const std::string other =
      "mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1; mapa.shared::cluster.u32 %r1, tile, "
      "%r2;";
  const std::pair<std::string, const char*> cases[] = {
      {"mapa.shared::cluster.u32 %r1, tile, 2; ld.shared::cluster.u32 %r0, [%r1];",
       "block of rank 2, but the cluster has 2"},
      {other + "st.shared::cluster.u32 [%r1+4096], 1;",
       "outside the shared memory of the block of rank 1"},
      {other + "mbarrier.test_wait.parity.shared.b64 %p1, [%r1], 0;", "reaches only its own"},
      {other + "ld.shared.u32 %r0, [%r1];", "reaches only its own"},
      {"ld.shared.u32 %r0, [tile+-4096];", "outside the block's shared memory"},
      {other + "cvt.u64.u32 %x1, %r1; cvta.shared.u64 %x1, %x1; mbarrier.test_wait.parity.b64 %p1, "
               "[%x1], 0;",
       "the thread's own block"},
      {other + "cp.async.ca.shared.global [%r1], [%out], 4;", "reaches only its own"},
      {other + bulk_load + "[%r1], [%out], 16, [bar];", "in different blocks"},
      {bulk_load + "[tile], [%out], 24, [bar];", "not a multiple of 16"},
      {bulk_load + "[tile], [%out+4], 16, [bar];", "not aligned to 16"},
      {bulk_load + "[tile], [%out], 32, [bar];", "outside every allocation"},
      {bulk_load + "[tile], [%out], 0xfffffff0, [bar];", "outside the block's shared memory"},
      {"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
       "[tile], [%out], 16, [bar], 5;",
       "mask 0x5"},
      {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [map, {0}], [tile];",
       "not a valid one"},
      {"mbarrier.arrive.b64 %x1, [%out];", "not an address in shared memory"},
  };
  for (const auto& [body, message] : cases)
    EXPECT_THAT(fault_in_pair(body), HasSubstr(message)) << body;
}

TEST(Async, OnlyThePaddingOfATensorMayLiePastItsAllocation) {
  const auto store = [](int elements) {
    std::string text = kernel_ptx(fmt::format(R"(
      tensormap.replace.tile.global_address.global.b1024.b64 [map], %out;
      tensormap.replace.tile.elemtype.global.b1024.b32 [map], 2;
      tensormap.replace.tile.element_stride.global.b1024.b32 [map], 0, 1;
      tensormap.replace.tile.box_dim.global.b1024.b32 [map], 0, 8;
      tensormap.replace.tile.global_dim.global.b1024.b32 [map], 0, {};
      cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [map, {{0}}], [tile];)",
                                              elements),
                                  tile_and_barrier);
    Simulation simulation{text.replace(text.find("sm_90"), 5, "sm_90a")};
    return fault_of(simulation.run("k", {}, simulation.device.allocate<unsigned>(5).data()));
  };
  EXPECT_EQ(store(5), "");
  EXPECT_THAT(store(6), HasSubstr("past the end of the allocation"));
}

}  // namespace
}  // namespace cujit::sim::testing
