#include <unistd.h>

#include <filesystem>

#include "support/gpu_test.hpp"

namespace {

thread_local int heap_allocations = 0;

}  // namespace

void* operator new(std::size_t size) {
  ++heap_allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace cujit::test {
namespace {

using testing::_;
using testing::AllOf;
using testing::HasSubstr;

void expect_refused(const char* path, const char* reason) {
  configure({.driver = path});
  EXPECT_FALSE(available());
  EXPECT_FALSE(driver_info().found);
  EXPECT_THAT(driver_info().error, AllOf(HasSubstr(path), HasSubstr(reason)));
  EXPECT_ERROR(Device{0}, LoadError, "CUJIT_DRIVER");
  EXPECT_ERROR(Device::count(), LoadError, "driver_test.cpp");
}

TEST(Loader, NamesWhatItTriedAndWhyEachWasNoDriver) {
  const auto body = [] {
    expect_refused("/no/such/driver.so", "No such file");
    expect_refused(STUB_DRIVER, "stub");
    expect_refused("libm.so.6", "not a CUDA driver");
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

TEST(Loader, TakesTheDriverFromTheEnvironmentAndThenKeepsIt) {
  const auto body = [] {
    setenv("CUJIT_DRIVER", NULL_DRIVER, 1);
    EXPECT_EQ(driver_info().path, NULL_DRIVER);
    EXPECT_ERROR(configure({.driver = OLD_DRIVER}), ArgumentError, "set it first");
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

TEST(Loader, NeverTakesALibraryFromTheCurrentDirectory) {
  // The loader reads its path when a process starts, so the child must inherit this.
  const char* before = std::getenv("LD_LIBRARY_PATH");
  const std::string saved = before != nullptr ? before : "";
  setenv("LD_LIBRARY_PATH", (saved + "::.").c_str(), 1);
  const auto body = [] {
    const std::filesystem::path driver{NULL_DRIVER};
    std::filesystem::current_path(driver.parent_path());
    expect_refused(driver.filename().c_str(), "not trusted");
  };
  EXPECT_IN_NEW_PROCESS(body, _);
  setenv("LD_LIBRARY_PATH", saved.c_str(), 1);
}

TEST(Loader, CompilingNeverOpensTheDriver) {
  const auto body = [] {
    configure({.driver = "/no/such/driver.so", .cache = false});
    EXPECT_FALSE(Program{common_source}.compile({.kernels = {"saxpy<float>"}}).ptx().empty());
    configure({.driver = NULL_DRIVER});  // Refused if a driver had been chosen.
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

TEST(Loader, AWarmLaunchAllocatesNothing) {
  const auto body = [] {
    configure({.driver = NULL_DRIVER});
    const Device device{0};
    const Stream stream{device};
    const Kernel saxpy = Program{common_source}.kernel(device, "saxpy<float>");
    const DevicePtr<float> x{device, 8};
    Args args;
    args.push(2.0f).push(x).push(x).push(8);
    const auto launch = [&] {
      stream.launch(saxpy, cover(8), 2.0f, x, x.subspan(4), std::size_t{4});
      stream.launch(saxpy, {.grid = 1, .block = 32, .shared_bytes = 16}, args);
    };
    launch();
    heap_allocations = 0;
    launch();
    EXPECT_EQ(heap_allocations, 0);
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

}  // namespace
}  // namespace cujit::test
