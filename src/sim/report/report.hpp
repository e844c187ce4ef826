#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/config/config.hpp"
#include "sim/ledger/ledger.hpp"

/// What a run's ledger is turned into. docs/reports.md describes the formats.
namespace cujit::sim {

/// That of `timeout`, the command.
inline constexpr int timed_out_status = 124;

/// `wait_status` is the command's, as waitpid gives it, if that is known.
std::string report_json(Ledger& ledger, const Config& config, std::optional<int> wait_status);
/// A few lines for a person; none if no device was used.
std::vector<std::string> summary_lines(Ledger& ledger, const Config& config);
/// The counters' tables, what is wrong with the budgets, and the coverage's totals, as far as
/// `config` asks for them.
std::vector<std::string> count_lines(Ledger& ledger, const Config& config);
/// Fails the run if a kernel is over a budget, or a budget names none.
void enforce_budgets(Ledger& ledger, const Config& config);
/// A warning for each `--fail` rule that made no call fail.
std::vector<std::string> unused_rule_lines(Ledger& ledger, const Config& config);
/// A line for each debt that fails the run.
std::vector<std::string> debt_lines(const Ledger& ledger, const Config& config);
/// Whether a run whose command succeeded has passed.
bool has_passed(const Ledger& ledger, const Config& config);
std::string timed_out_line(const Config& config);
/// The rule as `--fail` takes it.
std::string rule_text(const InjectedFault& fault);
/// The timeline, in the Trace Event Format that Perfetto reads.
std::string trace_json(Ledger& ledger, const Config& config);

/// Writes the report, the trace and the coverage where `config` wants them. What cannot be written
/// is named on stderr, and makes the result false.
bool write_outputs(Ledger& ledger, const Config& config, std::optional<int> wait_status);

}  // namespace cujit::sim
