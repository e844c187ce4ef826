#pragma once

#include <cuda.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/config/checks.hpp"
#include "sim/config/counters.hpp"

namespace cujit::sim {

/// What kind of card a simulated device claims to be.
struct Profile {
  std::string name;
  std::uint64_t total_memory = 0;
  std::array<int, CU_DEVICE_ATTRIBUTE_MAX> attributes{};
};

struct PciAddress {
  unsigned long domain = 0;
  unsigned long bus = 0;
  unsigned long device = 0;
};

/// Reads [domain:]bus:device[.function], in hexadecimal.
std::optional<PciAddress> parse_pci_bus_id(const char* text);

/// What tells one simulated device from another, through every interface and in the report.
struct DeviceIdentity {
  DeviceIdentity(const Profile& profile, int index);
  [[nodiscard]] bool is_at(const PciAddress& address) const;

  std::string name;
  CUuuid uuid{};
  std::string uuid_text;
  int pci_bus;
  std::string pci_bus_id;
};

/// Makes the `occurrence`th call fail with `code`. An empty name counts calls of any name, and
/// occurrence 0 stands for all of them.
struct InjectedFault {
  std::string call;
  std::uint64_t occurrence = 0;
  CUresult code = CUDA_ERROR_UNKNOWN;
};

enum class Engine : std::uint8_t { automatic, interpreter, native };

/// The native engine's file, beside the simulator's libraries. A build without LLVM has none.
inline constexpr const char* native_plugin = "libcujit-sim-native.so";

/// The simulator's settings. They travel in variables, so that child processes inherit them.
struct Config {
  int devices = 2;
  Profile profile;
  bool is_profile_chosen = false;
  unsigned threads = 0;  ///< For running blocks; 0 means one for each core.
  Engine engine = Engine::automatic;
  bool skip_missing = false;  ///< Whether a kernel with no PTX is skipped, and no error.
  bool allow_faults = false;
  std::optional<std::chrono::duration<double>> timeout;
  bool log_calls = false;
  std::vector<InjectedFault> faults;
  check::Settings checks;
  unsigned seed = 0;  ///< For the order of a block's warps; 0 keeps them in order.
  std::vector<std::string> ptx_files;
  std::string report_file;  ///< These three are absolute, or empty for none.
  std::string trace_file;
  std::string coverage_file;
  bool has_counters = false;  ///< True with any budget.
  std::vector<Budget> budgets;

  [[nodiscard]] bool counts() const { return has_counters || !coverage_file.empty(); }

  /// Throws std::invalid_argument, naming the setting and the values it accepts.
  static Config from_environment();
};

/// A built-in profile by name, or a JSON file. Throws as Config::from_environment does.
Profile load_profile(const std::string& name_or_path);
bool is_built_in_profile(const std::string& name);

}  // namespace cujit::sim
