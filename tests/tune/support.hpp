#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <cujit/tune.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::SizeIs;
using Outcome = Trial::Outcome;

class ScratchFolder {
 public:
  ScratchFolder() : path_{fs::temp_directory_path() / "cujit-tune-XXXXXX"} {
    if (mkdtemp(path_.data()) == nullptr) throw Error{"cannot make " + path_};
  }
  ~ScratchFolder() { fs::remove_all(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

inline void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream{path, std::ios::binary} << bytes;
}

inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

/// Adds 1 in place. Each MODE but "GOOD" has a flaw.
inline constexpr auto increment_source = R"(
  enum { GOOD, SLOW, WRONG, IDLE, NOT_A_NUMBER, BROKEN, FAULTS };
  __global__ void increment(float* values, int n) {
    static_assert(MODE != BROKEN, "this mode is broken");
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || MODE == IDLE) return;
    if (MODE == FAULTS) __trap();
    float step = MODE == WRONG && i == 7 ? 2 : 1;
    if (MODE == NOT_A_NUMBER) step = __int_as_float(0x7fc00000);
    if (MODE == SLOW && i == 0) {
      unsigned state = n;
      for (int k = 0; k < 8000000; ++k) state = state * state + 1;
      if (state == 0) step = 0;
    }
    values[i] += step;
  })";

/// Has an empty cache, and options that tune `increment`.
class TuneTest : public GpuTest {
 protected:
  static constexpr std::size_t n = 100;

  TuneTest() { configure({.cache_dir = folder / "cache", .cache = true}); }

  Tuned run() const { return tune(stream, program, options); }

  static Trial trial_of(const Tuned& tuned, std::string_view variant) {
    for (const Trial& trial : tuned.trials) {
      if (trial.variant.to_string() == variant) return trial;
    }
    throw Error{"no trial of " + std::string{variant}};
  }

  ScratchFolder folder;
  Program program{increment_source, "increment.cu"};
  DevicePtr<float> values = stream.upload(counting<float>(n));
  TuneOptions options{.kernel = "increment",
                      .defines = {{"MODE", {"GOOD"}}},
                      .blocks = {64},
                      .config = [](const Variant& v) { return cover(n, v.block()); },
                      .args = {values, n},
                      .expect = {{values, counting<float>(n, 1)}}};
};

}  // namespace cujit::test
