#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "sim/check/async/hazards.hpp"

namespace cujit::sim::check {

/// Finds waits whose barrier has the wrong count or parity. `key` tells a barrier from the others.
class PhaseCounts {
 public:
  explicit PhaseCounts(Hazards& hazards) : hazards_{hazards} {}

  void initialize(std::uint64_t key, const Site& site) { at(key) = {.initialization = site}; }
  void arrive(std::uint64_t key, const Site& site) { at(key).arrival = site; }
  void signal(std::uint64_t key, const Site& site) { at(key).copy = site; }
  void complete(std::uint64_t key) { ++at(key).unseen_phases; }
  void wait(std::uint64_t key, const Site& site, std::uint32_t address);
  void endless_wait(std::uint64_t key, const Site& site, std::uint32_t address,
                    const std::string& need);

 private:
  /// The last of each, or a site with no lanes.
  struct Record {
    Site initialization{};
    Site arrival{};
    Site copy{};
    unsigned unseen_phases = 0;  ///< That have completed since a wait last ended.
  };

  Record& at(std::uint64_t key) {
    if (last_.first != key) last_ = {key, &records_[key]};
    return *last_.second;
  }
  void report(const char* summary, const Record& record, Deed wait, std::uint32_t address,
              bool is_past);

  Hazards& hazards_;
  std::unordered_map<std::uint64_t, Record> records_;
  std::pair<std::uint64_t, Record*> last_{UINT64_MAX, nullptr};
};

}  // namespace cujit::sim::check
