#include <array>
#include <cstdint>

#include <cujit/host_registration.hpp>

#include "platform/process.hpp"
#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::ElementsAre;
using MemoryTest = GpuTest;

template <class From, class To>
concept Copies = requires(From from, To to) { cujit::copy(from, to); };
template <class From, class To>
concept Reinterprets = requires(DeviceSpan<From> span) { span.template as<To>(); };

static_assert(!std::is_copy_constructible_v<DevicePtr<int>>);
static_assert(!std::is_copy_constructible_v<PinnedPtr<int>>);
static_assert(std::is_nothrow_move_constructible_v<ManagedPtr<int>>);
static_assert(std::is_convertible_v<const DevicePtr<int>&, DeviceSpan<const int>>);
static_assert(!std::is_convertible_v<DeviceSpan<const int>, DeviceSpan<int>>);
static_assert(Copies<std::span<const int>, DevicePtr<int>>);
static_assert(!Copies<std::vector<float>, DevicePtr<int>>);
static_assert(!Copies<std::vector<int>, DeviceSpan<const int>>);
static_assert(!Copies<DevicePtr<int>, const std::vector<int>>);
static_assert(Reinterprets<int, const char> && !Reinterprets<const int, char>);

TEST_F(MemoryTest, CopiesGoFromEveryKindToEveryKind) {
  const std::vector<int> values = counting(1000, 5);
  const auto each_kind = [&](const std::vector<int>& start, auto use) {
    use(std::vector<int>{start});
    use(DevicePtr<int>{device, start});
    use(PinnedPtr<int>{device, start});
    use(ManagedPtr<int>{device, start});
    use(stream.upload(start));
  };
  for (const bool blocking : {true, false}) {
    each_kind(values, [&](const auto& from) {
      each_kind(std::vector<int>(1000), [&](auto&& to) {
        blocking ? copy(from, to) : stream.copy(from, to);
        std::vector<int> arrived(1000);
        copy(to, arrived);
        EXPECT_EQ(arrived, values) << typeid(from).name() << " to " << typeid(to).name();
      });
    });
  }
}

TEST_F(MemoryTest, TheHostReadsPinnedAndManagedMemoryThatKernelsWrote) {
  const PinnedPtr<int> pinned{device, counting(3)};
  const ManagedPtr<int> managed{device, counting(3)};
  managed[0] = 10;
  stream.attach(managed);
  stream.launch(kernel("add"), cover(3), pinned, 1, 3);
  stream.launch(kernel("add"), cover(3), managed, 2, 3);
  stream.attach(managed, Attach::all);
  stream.synchronize();
  EXPECT_EQ(std::vector(pinned.begin(), pinned.end()), (std::vector{1, 2, 3}));
  EXPECT_EQ(std::vector(managed.begin(), managed.end()), (std::vector{12, 3, 4}));
}

TEST_F(MemoryTest, ZeroElementsWorkEverywhere) {
  const std::vector<int> none;
  const auto uploaded = stream.upload(none);
  const PinnedPtr<int> pinned{device, 0};
  const ManagedPtr<int> managed{device, none};
  stream.copy(uploaded, pinned);
  stream.fill(uploaded, 1);
  stream.attach(managed);
  fill(managed, 1);
  EXPECT_EQ(uploaded.data(), nullptr);
  EXPECT_TRUE(stream.download(uploaded.subspan(0).as<char>()).empty());
}

TEST_F(MemoryTest, AnEmptyDownloadBlocksLikeAnyOther) {
  Gate gate{stream};
  const auto opener = gate.open_soon();
  stream.download(DevicePtr<int>{});
  EXPECT_TRUE(stream.ready());
}

TEST_F(MemoryTest, SubspansAreBoundsChecked) {
  const auto values = stream.upload(counting(10));
  EXPECT_THAT(stream.download(values.subspan(2, 5).subspan(3)), ElementsAre(5, 6));
  EXPECT_TRUE(values.subspan(10).empty());
  EXPECT_ERROR(values.subspan(11), ArgumentError, "subspan(11) is out of bounds: there are 10");
  EXPECT_ERROR(values.subspan(8, 3), ArgumentError, "subspan(8, 3)");
  EXPECT_ERROR(values.subspan(2, std::size_t(-2)), ArgumentError, "out of bounds");
}

TEST_F(MemoryTest, ReinterpretingChecksSizeAndAlignment) {
  const auto words = stream.upload(std::vector<std::uint16_t>{1, 2, 3, 4});
  EXPECT_THAT(stream.download(words.as<std::uint32_t>()), ElementsAre(0x20001, 0x40003));
  EXPECT_ERROR(words.subspan(0, 3).as<int>(), ArgumentError, "not a whole number");
  EXPECT_ERROR(words.subspan(1, 2).as<int>(), ArgumentError, "not aligned");
}

TEST_F(MemoryTest, ABadCopyIsRefusedAndChangesNothing) {
  const auto values = stream.upload(counting(10));
  EXPECT_ERROR(stream.copy(counting(11), values), ArgumentError, "11 elements into 10");
  EXPECT_ERROR(copy(counting(9), values), ArgumentError, "9 elements into 10");
  EXPECT_ERROR(stream.copy(values.subspan(0, 5), values.subspan(4, 5)), ArgumentError, "overlap");
  EXPECT_EQ(stream.download(values), counting(10));
}

TEST_F(MemoryTest, FillSetsExactlyItsSpanForAnyElementType) {
  const auto check = [&]<class T>(T value) {
    const DevicePtr<T> memory{device, 39};
    fill(memory, T{});
    stream.fill(memory.subspan(1, 37), value);
    std::vector<T> expected(39, value);
    expected.front() = expected.back() = T{};
    EXPECT_EQ(download(memory), expected);
  };
  check(std::uint8_t{0xAB});
  check(std::uint16_t{0xABCD});
  check(1.5f);
  check(-2.25);
  check(std::int64_t{-1});
  check(true);
  check(std::array<char, 3>{1, 2, 3});
  check(std::array<short, 5>{1, 2, 3, 4, 5});
}

TEST_F(MemoryTest, FillConvertsANumberOnlyIfItKeepsItsValue) {
  const auto floats = stream.alloc<float>(1);
  stream.fill(floats, 3);
  EXPECT_ERROR(stream.fill(floats, 0.1), ArgumentError, "exactly");
  EXPECT_ERROR(stream.fill(floats.as<std::uint8_t>(), 300), ArgumentError, "exactly");
  EXPECT_ERROR(stream.fill(floats.as<unsigned>(), -1), ArgumentError, "exactly");
  EXPECT_ERROR(fill(floats.as<int>(), 2.9), ArgumentError, "exactly");
  EXPECT_ERROR(fill(floats.as<int>(), 1e30), ArgumentError, "exactly");
  EXPECT_THAT(stream.download(floats), ElementsAre(3.0f));
}

TEST_F(MemoryTest, MovingLeavesTheSourceEmptyAndASpanKeepsTheMemory) {
  auto first = stream.upload(counting(4));
  const DeviceSpan<const int> view = first;
  auto second = std::move(first);
  EXPECT_TRUE(first.empty());  // NOLINT(bugprone-use-after-move): that is the behaviour.
  EXPECT_EQ(second.data(), view.data());
  second.reset();
  stream.fill(stream.alloc<int>(4), -1);
  EXPECT_EQ(stream.download(view), counting(4));
}

TEST_F(MemoryTest, BorrowedSpansWorkLikeAnyOther) {
  const DevicePtr<int> owner{device, counting(4)};
  const auto borrowed = DeviceSpan<int>::borrow(owner.data(), 4);
  stream.launch(kernel("add"), cover(4), borrowed, 1, 4);
  stream.synchronize();
  EXPECT_EQ(download(borrowed), counting(4, 1));
}

TEST_F(MemoryTest, AdoptingHostMemoryIsRefusedAndLeavesItToTheCaller) {
  int on_the_stack = 0;
  bool deleted = false;
  EXPECT_ERROR(adopt(&on_the_stack, 1, [&](int*) { deleted = true; }), ArgumentError,
               "is not device");
  EXPECT_FALSE(deleted);
}

TEST_F(MemoryTest, RunningOutNamesTheRequestFreeAndTotal) {
  const auto says_it = testing::ThrowsMessage<OutOfMemory>(
      testing::ContainsRegex("Requested 64.00 TiB.*device 0.* [0-9.]+ GiB free of [0-9.]+ GiB"));
  EXPECT_THAT([&] { stream.alloc<char>(std::size_t{1} << 46); }, says_it);
  EXPECT_THAT([&] { DevicePtr<char>(device, std::size_t{1} << 46); }, says_it);
  EXPECT_ERROR(stream.alloc<int>(std::size_t(-1)), ArgumentError, "negative");
  EXPECT_EQ(stream.download(stream.upload(counting(4))), counting(4));
}

TEST_F(MemoryTest, AnUploadHasReadOrdinaryMemoryOnReturn) {
  const PinnedPtr<int> pinned{device, counting(1000)};
  std::vector<int> pageable = counting(1000);
  for (const std::span<int> source : {std::span{pageable}, std::span{pinned.data(), 1000}}) {
    Gate gate{stream};
    const auto opener = gate.open_soon();
    const auto uploaded = stream.upload(source);
    std::ranges::fill(source, -1);
    EXPECT_EQ(stream.download(uploaded), counting(1000));
  }
}

TEST_F(MemoryTest, ABlockingCopyWaitsForTheStreamsThatUsedTheMemory) {
  const Kernel add = kernel("add");
  const DevicePtr<int> values{device, counting(4)};
  Gate gate{stream};
  stream.launch(add, cover(4), values, 1, 4);
  const auto opener = gate.open_soon();
  EXPECT_EQ(download(values), counting(4, 1));
}

TEST_F(MemoryTest, LargeCopiesReuseABoundedSetOfPinnedChunks) {
  const std::vector<int> values = counting((std::size_t{9} << 20) + 12345);
  const Context own = Context::create(device);
  const Stream own_stream{own};
  CallLog calls;
  own_stream.download(own_stream.upload(counting(1000)));
  EXPECT_EQ(calls.count("cuMemHostAlloc"), 0);

  const auto uploaded = own_stream.upload(values);
  const std::ptrdiff_t chunks = calls.count("cuMemHostAlloc");
  EXPECT_LE(chunks, 24);
  EXPECT_TRUE(own_stream.download(uploaded) == values);
  EXPECT_TRUE(download(uploaded.subspan(3)) == std::vector(values.begin() + 3, values.end()));
  EXPECT_EQ(calls.count("cuMemHostAlloc"), chunks);
#ifndef CUJIT_SHARED  // It hides that function.
  EXPECT_EQ(chunks > 0, platform::usable_cores() > 1);
#endif
}

TEST_F(MemoryTest, RegisteredMemoryIsAsynchronousUntilItsScopeEnds) {
  const Kernel add = kernel("add");
  std::vector<int> values = counting(5000);
  const auto copy_of_it = stream.alloc<int>(5000);
  for (int round = 1; round <= 2; ++round) {
    std::jthread opener;
    std::optional<Gate> gate;
    {
      const HostRegistration registered{device, values};
      gate.emplace(stream);
      stream.launch(add, cover(5000), registered, 1, 5000);
      stream.copy(registered, copy_of_it);
      EXPECT_FALSE(stream.ready());
      opener = gate->open_soon();
    }
    opener.join();
    EXPECT_EQ(values, counting(5000, round));
    EXPECT_EQ(stream.download(copy_of_it), values);
  }
}

TEST_F(MemoryTest, ASpanThatOutlivesItsRegistrationIsReported) {
  std::vector<int> values(5000);
  const DeviceSpan<int> escaped = HostRegistration{device, values};
  EXPECT_THAT(take_reports(), ElementsAre(testing::HasSubstr("HostRegistration ended")));
}

}  // namespace
}  // namespace cujit::test
