// With no `cujit sim` to do it, each process that used a device writes its own report.

#include "sim/machine/recorder.hpp"

namespace {

[[gnu::constructor]] void start() {
  cujit::sim::machine::prepare_own_report("fake_gpu_report.json");
}

// This runs after the program's exit handlers and static destructors, which may free memory.
[[gnu::destructor]] void finish() { cujit::sim::machine::write_own_report(); }

}  // namespace
