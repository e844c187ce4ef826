#include "sim/report/report.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <map>
#include <set>
#include <string_view>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iterator>
#include "sim/config/names.hpp"
#include "sim/report/coverage.hpp"
#include "sim/report/kernel_counters.hpp"
#include "sim/report/output.hpp"

namespace cujit::sim {
namespace {

using Json = nlohmann::ordered_json;
using Debt = Ledger::Debt;
using Kind = Ledger::Kind;

/// How much of a debt there is, unless the settings forgive it.
std::uint64_t failing(Debt debt, const Ledger& ledger, const Config& config) {
  const bool is_forgiven =
      config.allow_faults || (debt == Debt::unknown_binary && config.skip_missing);
  return is_forgiven ? 0 : ledger.owed(debt);
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// The tallies of all processes, added up.
struct Tallies {
  struct Launches {
    std::uint64_t run = 0;
    std::uint64_t skipped = 0;
  };
  struct Finding {
    std::string_view json;
    std::uint64_t count = 0;
  };

  explicit Tallies(Ledger& ledger) {
    for (const Ledger::Record* record : ledger.records()) {
      const std::string_view text = record->text();
      if (record->kind == Kind::kernel_run) kernels[text].run += record->value;
      if (record->kind == Kind::kernel_skipped) kernels[text].skipped += record->value;
      if (record->kind == Kind::unsupported) unsupported[text] += record->value;
      if (record->kind == Kind::injected || record->kind == Kind::suppressed)
        fired_rules.insert(text);
      if (record->kind != Kind::finding) continue;
      const std::size_t key_size = text.find('\0');
      findings.try_emplace(text.substr(0, key_size), Finding{text.substr(key_size + 1)})
          .first->second.count += record->value;
    }
    for (const auto& [symbol, launches] : kernels) {
      total.run += launches.run;
      total.skipped += launches.skipped;
    }
  }

  std::map<std::string_view, Launches> kernels;
  Launches total;
  std::map<std::string_view, std::uint64_t> unsupported;
  std::map<std::string_view, Finding> findings;
  std::set<std::string_view> fired_rules;
};

struct Leaks {
  explicit Leaks(const Ledger::Counters& counts)
      : allocations{counts.allocations - counts.frees - counts.stranded_allocations},
        bytes{counts.allocated_bytes - counts.freed_bytes - counts.stranded_bytes} {}

  std::uint64_t allocations;
  std::uint64_t bytes;
};

Json describe_device(Ledger& ledger, const Config& config, int index) {
  const DeviceIdentity identity{config.profile, index};
  const Ledger::Account memory = ledger.account(index);
  const Ledger::Counters& counts = ledger.counters(index);
  return {{"index", index},
          {"name", identity.name},
          {"uuid", identity.uuid_text},
          {"pci_bus_id", identity.pci_bus_id},
          {"total_memory", config.profile.total_memory},
          {"used_memory_peak", memory.peak},
          {"used_memory_current", memory.last},
          {"managed_memory_peak", ledger.account(Ledger::managed_account(index)).peak},
          {"allocations", counts.allocations},
          {"frees", counts.frees},
          {"leaked_allocations", Leaks{counts}.allocations},
          {"leaked_bytes", Leaks{counts}.bytes},
          {"stranded_allocations", counts.stranded_allocations},
          {"stranded_bytes", counts.stranded_bytes},
          {"failed_allocations", counts.failed_allocations},
          {"largest_failed_allocation", counts.largest_failed_bytes},
          {"bytes_copied",
           {{"host_to_device", counts.host_to_device},
            {"device_to_host", counts.device_to_host},
            {"device_to_device", counts.device_to_device},
            {"peer_to_peer", counts.peer_to_peer},
            {"host_to_host", counts.host_to_host}}}};
}

/// A line's leaves out the counters that are 0.
Json describe_counters(const CounterValues& values, Json object, bool with_zeros) {
  for (std::size_t i = 0; i < values.counted.size(); ++i) {
    if (with_zeros || values.counted[i] != 0)
      object[std::string{counter_names[i]}] = values.counted[i];
  }
  if (const double ratio = values[Counter::sectors_per_request]; with_zeros || ratio != 0) {
    object[std::string{name_of(Counter::sectors_per_request)}] = ratio;
  }
  return object;
}

void add_counters(const KernelCounters& counters, Json& kernel) {
  kernel["counters"] = describe_counters(counters.total, Json::object(), true);
  Json& lines = kernel["lines"] = Json::array();
  for (const auto& [place, values] : counters.lines) {
    const auto& [file, line] = place;
    lines.push_back(describe_counters(
        values, {{"file", file.empty() ? Json() : Json(file)}, {"line", line}}, false));
  }
}

Json describe_budget(const Budget& budget, const RunCounters& counters) {
  Json kernels = Json::array();
  for (const auto* kernel : kernels_under(budget, counters)) {
    const double value = kernel->second.total[budget.counter];
    kernels.push_back(
        {{"symbol", kernel->first}, {"value", value}, {"over", value > budget.limit}});
  }
  return {{"pattern", budget.kernels},
          {"counter", name_of(budget.counter)},
          {"limit", budget.limit},
          {"kernels", kernels}};
}

RunCounters counters_if_asked(Ledger& ledger, const Config& config) {
  return config.has_counters ? read_counters(ledger) : RunCounters{};
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string json_string(std::string_view text) { return dump(text, -1); }

std::string report_json(Ledger& ledger, const Config& config, std::optional<int> wait_status) {
  Tallies tallies{ledger};
  const RunCounters counters = counters_if_asked(ledger, config);
  // Those of a `cujit sim` inside this one have counters only.
  for (const auto& [symbol, values] : counters) tallies.kernels.try_emplace(symbol);
  Json devices = Json::array();
  for (int index = 0; index < config.devices; ++index) {
    devices.push_back(describe_device(ledger, config, index));
  }
  Json kernels = Json::array();
  for (const auto& [symbol, launches] : tallies.kernels) {
    kernels.push_back({{"name", readable_name(symbol)},
                       {"symbol", symbol},
                       {"run", launches.run},
                       {"skipped", launches.skipped}});
    if (const auto found = counters.find(symbol); found != counters.end()) {
      add_counters(found->second, kernels.back());
    }
  }
  Json unsupported = Json::array();
  for (const auto& [name, count] : tallies.unsupported) {
    unsupported.push_back({{"name", name}, {"count", count}});
  }
  Json findings = Json::array();
  for (const auto& [key, finding] : tallies.findings) {
    Json entry = Json::parse(finding.json, nullptr, false);
    if (!entry.is_object()) entry = {{"message", finding.json}};
    entry["count"] = finding.count;
    findings.push_back(std::move(entry));
  }
  const bool exited = wait_status && WIFEXITED(*wait_status);
  const bool killed = wait_status && WIFSIGNALED(*wait_status);
  Json report = {{"version", 1},
                 {"exit_code", exited ? Json(WEXITSTATUS(*wait_status)) : Json()},
                 {"signal", killed ? Json(WTERMSIG(*wait_status)) : Json()},
                 {"devices", devices},
                 {"pinned_memory_peak", ledger.account(Ledger::pinned_account).peak},
                 {"kernels", kernels},
                 {"unsupported_calls", unsupported},
                 {"findings", findings}};
  for (const Budget& budget : config.budgets) {
    report["budgets"].push_back(describe_budget(budget, counters));
  }
  return dump(report, 2) + '\n';
}

std::vector<std::string> summary_lines(Ledger& ledger, const Config& config) {
  std::vector<std::string> lines = count_lines(ledger, config);
  for (int index = 0; index < config.devices; ++index) {
    const Ledger::Counters& counts = ledger.counters(index);
    const std::uint64_t peak = ledger.account(index).peak;
    if (peak == 0 && counts.allocations == 0 && counts.failed_allocations == 0) continue;
    std::string line = fmt::format("device {}: peak {} of {}, {}", index, readable_size(peak),
                                   readable_size(config.profile.total_memory),
                                   counted(counts.allocations, "allocation"));
    if (counts.failed_allocations != 0)
      line += fmt::format(", {} failed", counts.failed_allocations);
    if (const Leaks leaks{counts}; leaks.allocations != 0) {
      line += fmt::format(", {} never freed ({})", leaks.allocations, readable_size(leaks.bytes));
    }
    if (counts.stranded_allocations != 0) {
      line += fmt::format(", {} stranded by a fault ({})", counts.stranded_allocations,
                          readable_size(counts.stranded_bytes));
    }
    lines.push_back(std::move(line));
  }
  const Tallies tallies{ledger};
  if (ledger.was_used() || !tallies.unsupported.empty()) {
    std::string line = counted(tallies.total.run, "kernel") + " run";
    if (tallies.total.skipped != 0) line += fmt::format(", {} skipped", tallies.total.skipped);
    std::uint64_t refused = 0;
    for (int index = 0; index < config.devices; ++index)
      refused += ledger.counters(index).refused_launches;
    if (refused != 0) line += fmt::format(", {} refused at launch", refused);
    if (!tallies.unsupported.empty()) {
      line += ", " + counted(tallies.unsupported.size(), "unsupported call");
    }
    if (!tallies.findings.empty()) line += ", " + counted(tallies.findings.size(), "finding");
    lines.push_back(std::move(line));
  }
  if (ledger.dropped_records() != 0) {
    lines.push_back(fmt::format("the trace or the report is full, and lacks the last {}",
                                counted(ledger.dropped_records(), "event")));
  }
  for (std::string& line : unused_rule_lines(ledger, config)) lines.push_back(std::move(line));
  for (std::string& line : debt_lines(ledger, config)) lines.push_back(std::move(line));
  return lines;
}

std::vector<std::string> count_lines(Ledger& ledger, const Config& config) {
  const RunCounters counters = counters_if_asked(ledger, config);
  std::vector<std::string> lines = counter_tables(counters);
  std::ranges::move(budget_lines(config.budgets, counters), std::back_inserter(lines));
  if (!config.coverage_file.empty()) {
    std::ranges::move(Coverage{ledger}.summary(), std::back_inserter(lines));
  }
  return lines;
}

std::vector<std::string> debt_lines(const Ledger& ledger, const Config& config) {
  std::vector<std::string> lines;
  if (const auto count = failing(Debt::unfinished_kernel, ledger, config)) {
    lines.push_back(counted(count, "kernel") + " had not finished when the program ended");
  }
  if (const auto count = failing(Debt::unread_launch_error, ledger, config)) {
    lines.push_back(counted(count, "kernel") +
                    " could not be launched with <<<>>>, and the program never asked "
                    "cudaGetLastError; --log-calls shows why");
  }
  if (const auto count = failing(Debt::unknown_binary, ledger, config)) {
    lines.push_back(fmt::format("{} could not be loaded: {}", counted(count, "compiled image"),
                                unknown_binary_cure));
  }
  return lines;
}

std::string timed_out_line(const Config& config) {
  return fmt::format("timed out after {:g} s", config.timeout->count());
}

bool has_passed(const Ledger& ledger, const Config& config) {
  return !ledger.has_failed() && failing(Debt::unfinished_kernel, ledger, config) == 0 &&
         failing(Debt::unread_launch_error, ledger, config) == 0 &&
         failing(Debt::unknown_binary, ledger, config) == 0;
}

std::string rule_text(const InjectedFault& fault) {
  std::string text = fault.call;
  if (fault.occurrence != 0) text += fmt::format("{}{}", text.empty() ? "" : ":", fault.occurrence);
  for (const auto& [name, code] : error_names()) {
    if (code == static_cast<int>(fault.code) && fault.code != CUDA_ERROR_UNKNOWN)
      return text + '=' + name;
  }
  return text;
}

std::vector<std::string> unused_rule_lines(Ledger& ledger, const Config& config) {
  const Tallies tallies{ledger};
  std::vector<std::string> lines;
  for (const InjectedFault& fault : config.faults) {
    const std::string rule = rule_text(fault);
    if (tallies.fired_rules.contains(rule)) continue;
    lines.push_back(fmt::format("warning: --fail {} never made a call fail", rule));
  }
  for (const check::Suppression& rule : config.checks.suppressions) {
    if (tallies.fired_rules.contains(rule.text())) continue;
    lines.push_back(fmt::format("warning: the suppression {} matched no finding", rule.text()));
  }
  return lines;
}

void enforce_budgets(Ledger& ledger, const Config& config) {
  if (!are_within(config.budgets, counters_if_asked(ledger, config))) ledger.fail_run();
}

bool write_outputs(Ledger& ledger, const Config& config, std::optional<int> wait_status) {
  const auto write = [](const std::string& path, const auto& make_text) {
    try {
      if (!path.empty()) write_atomically(path, make_text());
      return true;
    } catch (const std::exception& error) {
      std::fprintf(stderr, "cujit sim: %s\n", error.what());
      return false;
    }
  };
  const bool reported =
      write(config.report_file, [&] { return report_json(ledger, config, wait_status); });
  const bool traced = write(config.trace_file, [&] { return trace_json(ledger, config); });
  const bool covered = write(config.coverage_file, [&] { return Coverage{ledger}.lcov(); });
  return reported && traced && covered;
}

}  // namespace cujit::sim
