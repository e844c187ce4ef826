// Any file is either a usable profile or refused with a reason, and likewise as suppressions.

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "fuzz/fuzzer.hpp"
#include "sim/config/config.hpp"

namespace {

void read_profile(const std::string& path) {
  const auto profile = cujit::sim::load_profile(path);
  require(profile.total_memory > 0 && profile.attributes[CU_DEVICE_ATTRIBUTE_WARP_SIZE] == 32);
}

void read_suppressions(const std::string& path) {
  for (const auto& rule : cujit::sim::check::Settings::parse("all", path).suppressions)
    require(rule.matches(rule.pattern));
}

}  // namespace

void fuzz(std::string_view input) {
  static const int file = memfd_create("profile", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, input.data(), input.size(), 0) >= 0);
  for (const auto read : {read_profile, read_suppressions}) {
    try {
      read("/proc/self/fd/" + std::to_string(file));
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
}
