#include "sim/config/config.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "sim/config/names.hpp"
#include "sim/support/words.hpp"

namespace cujit::sim {
namespace {

struct Setting {
  const char* flag;
  const char* variable;

  [[nodiscard]] std::string_view text() const {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : "";
  }

  [[noreturn]] void refuse(std::string_view accepted) const {
    throw std::invalid_argument{
        fmt::format("{} ({}) is '{}', but must be {}", flag, variable, text(), accepted)};
  }
};

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

int read_count(Setting setting, int fallback, std::uint64_t most) {
  if (setting.text().empty()) return fallback;
  const auto value = whole_number(setting.text());
  if (!value || *value < 1 || *value > most) {
    setting.refuse(fmt::format("a whole number from 1 to {}", most));
  }
  return static_cast<int>(*value);
}

bool read_switch(Setting setting) {
  const auto text = setting.text();
  if (!text.empty() && text != "0" && text != "1") setting.refuse("0 or 1");
  return text == "1";
}

Engine read_engine(Setting setting) {
  const auto text = setting.text();
  if (text == "interpreter") return Engine::interpreter;
  if (text == "native") return Engine::native;
  if (!text.empty() && text != "auto") setting.refuse("auto, interpreter or native");
  return Engine::automatic;
}

std::uint64_t read_size(Setting setting, std::uint64_t fallback) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1},     {"B", 1},    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
      {"kB", 1e3}, {"KB", 1e3}, {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12}};
  const auto text = setting.text();
  if (text.empty()) return fallback;
  double number = 0;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  if (*end == ' ') ++end;
  for (const auto& [unit, scale] : units) {
    const double bytes = std::floor(number * scale);
    if (unit == end && bytes >= 1 && bytes <= 0x1p42) return static_cast<std::uint64_t>(bytes);
  }
  setting.refuse(
      "a size from 1 byte to 4TiB, such as 16GiB; the units are KiB, MiB, GiB, TiB, KB, MB, GB "
      "and TB");
}

std::optional<std::chrono::duration<double>> read_seconds(Setting setting) {
  const auto text = setting.text();
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  const char* end = std::from_chars(text.begin(), text.end(), seconds).ptr;
  if (end != text.end() || !(seconds > 0 && seconds <= 1e7))
    setting.refuse("a number of seconds above 0 and up to 10000000");
  return std::chrono::duration<double>{seconds};
}

std::string read_path(Setting setting) {
  std::error_code error;
  const auto path = std::filesystem::absolute(setting.text(), error);
  return error ? std::string{setting.text()} : path.string();
}

std::optional<InjectedFault> parse_fault(std::string_view rule) {
  auto target = take_until(rule, "=");
  InjectedFault fault;
  if (target.starts_with("cu")) fault.call = take_until(target, ":");
  if (fault.call.empty() || !target.empty()) {
    fault.occurrence = whole_number(target).value_or(0);
    if (fault.occurrence == 0) return std::nullopt;
  }
  if (!fault.call.empty() && !is_driver_call(fault.call)) return std::nullopt;
  if (rule.empty()) return fault;
  for (const auto& [name, code] : error_names()) {
    if (code != 0 && (rule == name || rule == std::to_string(code))) {
      fault.code = static_cast<CUresult>(code);
      return fault;
    }
  }
  return std::nullopt;
}

std::vector<InjectedFault> read_faults(Setting setting) {
  std::vector<InjectedFault> faults;
  for (auto rest = setting.text(); !rest.empty();) {
    auto fault = parse_fault(take_until(rest, ","));
    if (!fault) {
      setting.refuse(
          "a list of N, CALL or CALL:N, each with an optional =ERROR, where CALL is a driver call "
          "without its _v suffix, such as cuMemAlloc:2=CUDA_ERROR_OUT_OF_MEMORY");
    }
    faults.push_back(std::move(*fault));
  }
  return faults;
}

}  // namespace

Config Config::from_environment() {
  Config config;
  config.devices = read_count({"--devices", "CUJIT_SIM_DEVICES"}, config.devices, 64);
  config.threads = static_cast<unsigned>(read_count({"--threads", "CUJIT_SIM_THREADS"}, 0, 1024));
  config.engine = read_engine({"--engine", "CUJIT_SIM_ENGINE"});
  const bool is_strict = read_switch({"--strict", "CUJIT_SIM_STRICT"});
  // What a skipped kernel leaves unwritten would give false findings.
  config.skip_missing = read_switch({"--skip-missing", "CUJIT_SIM_SKIP_MISSING"}) && !is_strict &&
                        Setting{"--check", "CUJIT_SIM_CHECK"}.text().empty();
  config.allow_faults = read_switch({"--allow-faults", "CUJIT_SIM_ALLOW_FAULTS"});
  config.timeout = read_seconds({"--timeout", "CUJIT_SIM_TIMEOUT"});
  config.report_file = read_path({"--report", "CUJIT_SIM_REPORT"});
  config.trace_file = read_path({"--trace", "CUJIT_SIM_TRACE"});
  config.coverage_file = read_path({"--coverage", "CUJIT_SIM_COVERAGE"});
  config.budgets = Budget::parse(Setting{"--budget", "CUJIT_SIM_BUDGET"}.text());
  config.has_counters =
      read_switch({"--counters", "CUJIT_SIM_COUNTERS"}) || !config.budgets.empty();
  for (auto rest = Setting{"--ptx", "CUJIT_SIM_PTX"}.text(); !rest.empty();) {
    if (const auto file = take_until(rest, ":"); !file.empty()) config.ptx_files.emplace_back(file);
  }
  config.checks = check::Settings::parse(Setting{"--check", "CUJIT_SIM_CHECK"}.text(),
                                         read_path({"--suppress", "CUJIT_SIM_SUPPRESS"}));
  config.seed = static_cast<unsigned>(read_count({"--seed", "CUJIT_SIM_SEED"}, 0, 1'000'000'000));
  config.log_calls = read_switch({"--log-calls", "CUJIT_SIM_LOG_CALLS"});
  config.faults = read_faults({"--fail", "CUJIT_SIM_FAIL"});
  const std::string profile{Setting{"--profile", "CUJIT_SIM_PROFILE"}.text()};
  config.profile = load_profile(profile.empty() ? "default" : profile);
  config.is_profile_chosen = !profile.empty();
  config.profile.total_memory =
      read_size({"--memory", "CUJIT_SIM_MEMORY"}, config.profile.total_memory);
  return config;
}

}  // namespace cujit::sim
