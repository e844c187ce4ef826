#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <cujit/format.hpp>

#include "cli/commands.hpp"
#include "cli/sim_loader.hpp"
#include "compile/cache/maintenance.hpp"

namespace cujit::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Also a profile for `cujit sim --profile`.
Json describe(const Device& device) {
  Json attributes = Json::object();
  for (const DeviceAttribute& attribute : device.attributes()) {
    attributes[std::string{attribute.name}] = attribute.value;
  }
  return {{"version", 1},
          {"ordinal", device.ordinal()},
          {"name", device.name()},
          {"uuid", device.uuid().to_string()},
          {"pci_bus_id", device.pci_bus_id()},
          {"arch", device.arch().to_string()},
          {"simulated", device.is_simulated()},
          {"compute_mode", fmt::to_string(device.compute_mode())},
          {"total_memory", device.total_memory()},
          {"attributes", attributes}};
}

Json describe(const DriverInfo& driver) {
  if (!driver.found) return {{"found", false}, {"error", driver.error}};
  return {{"found", true},
          {"path", driver.path},
          {"version", fmt::format("{}.{}", driver.version / 1000, driver.version % 1000 / 10)}};
}

Json describe(const NvrtcInfo& nvrtc) {
  if (!nvrtc.found) return {{"found", false}, {"error", nvrtc.error}};
  std::vector<std::string> archs;
  for (const Arch& arch : nvrtc_archs()) archs.push_back(arch.to_string());
  return {{"found", true},
          {"path", nvrtc.path},
          {"version", fmt::to_string(nvrtc.version)},
          {"archs", archs},
          {"include_dirs", nvrtc.include_dirs}};
}

Json describe_system() {
  const DriverInfo driver = driver_info();
  Json devices = Json::array();
  if (driver.found) {
    for (const Device& device : Device::all()) devices.push_back(describe(device));
  }
  Json system{{"version", 1},
              {"cujit", CUJIT_VERSION},
              {"driver", describe(driver)},
              {"nvrtc", describe(nvrtc_info())},
              {"devices", devices}};
  if (const std::string remote = detail::inspect_remote_cache(); !remote.empty()) {
    system["remote_cache"] = remote;
  }
#ifdef CUJIT_SIM_FOLDER
  system["simulator"] = {{"native_engine", native_engine().has_value()}};
#endif
  return system;
}

std::string text(const Json& value) { return value.get<std::string>(); }

std::string list(const Json& values) {
  if (values.empty()) return "none found";
  return fmt::format("{}", fmt::join(values.get<std::vector<std::string>>(), " "));
}

/// Returns whether the library was found.
bool print_library(const char* title, const Json& library) {
  if (library["found"].get<bool>()) {
    fmt::print("{}: CUDA {}, {}\n", title, text(library["version"]), text(library["path"]));
    return true;
  }
  fmt::print("{}: not available\n  ", title);
  for (const char c : text(library["error"])) fmt::print("{}{}", c, c == '\n' ? "  " : "");
  fmt::print("\n");
  return false;
}

void print_for_people(const Json& system) {
  fmt::print("cujit {}\n", text(system["cujit"]));
  print_library("Driver", system["driver"]);
  if (const Json& nvrtc = system["nvrtc"]; print_library("NVRTC", nvrtc)) {
    fmt::print("  architectures: {}\n  headers: {}\n", list(nvrtc["archs"]),
               list(nvrtc["include_dirs"]));
  }
  if (system.contains("remote_cache"))
    fmt::print("Shared cache: {}\n", text(system["remote_cache"]));
  if (system.contains("simulator")) {
    fmt::print("Simulator: {}\n", system["simulator"]["native_engine"].get<bool>()
                                      ? "interprets, and compiles hot kernels with LLVM"
                                      : "only interprets, since cujit was built without LLVM 19");
  }
  for (const Json& device : system["devices"]) {
    fmt::print("Device {}: {}\n  {}, {:.1f} GiB, {} multiprocessors, compute mode {}\n  {} at {}\n",
               device["ordinal"].get<int>(), text(device["name"]), text(device["arch"]),
               device["total_memory"].get<double>() / (1 << 30),
               device["attributes"]["multiprocessor_count"].get<int>(),
               text(device["compute_mode"]), text(device["uuid"]), text(device["pci_bus_id"]));
  }
}

}  // namespace

void add_info(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("info", "Show the libraries and devices in use, or why not");
  CLI::Option* json =
      command->add_flag("--json")->description("Print JSON, with every device attribute");
  command->callback([json] {
    const Json system = describe_system();
    if (json->count() == 0) return print_for_people(system);
    // A path need not be valid UTF-8.
    fmt::print("{}\n", system.dump(2, ' ', false, Json::error_handler_t::replace));
  });
}

}  // namespace cujit::cli
