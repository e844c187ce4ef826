#pragma once

#include <cstdint>
#include <string_view>

#include "sim/report/ledger.hpp"

namespace cujit::sim {
struct KernelInfo;
}

/// Keeps the run's ledger up to date with what this process does.
namespace cujit::sim::machine {

class Device;
class MachineObserver;

/// The ledger of the `cujit sim` that this process runs under, or else one of its own.
Ledger& ledger();
MachineObserver& recorder();

/// Notes where the report goes if no variable says, before the program can change its folder.
void prepare_own_report(const char* default_file);
/// Writes the report and the trace, if this process has used a ledger of its own.
void write_own_report();

/// For a device that has just got its sticky error: its memory can no longer be freed, so is no
/// leak.
void record_fault(const Device& device);

// Any thread may call the rest, with or without the machine's lock.

/// Adds to a tally. Returns whether this process had not counted `text` before.
bool tally(Ledger::Kind kind, std::string_view text, std::uint64_t count = 1);

/// Adds a finding to the report, and makes `cujit sim` fail. Those with one `key`, from whichever
/// process, become one entry: the first `json_object`, with their counts added up as "count".
/// Returns whether this process had not seen the key before.
bool record_finding(std::string_view key, std::string_view json_object, std::uint64_t count = 1);

/// From now on, launches of `kernel` count as skipped. It must never be unloaded.
void mark_as_stand_in(const KernelInfo& kernel);
bool is_stand_in(const KernelInfo& kernel);

}  // namespace cujit::sim::machine
