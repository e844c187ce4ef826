// Which observers the machine gets.

#include "sim/check/host/checker.hpp"
#include "sim/count/counting.hpp"
#include "sim/machine/machine.hpp"
#include "sim/process/ending.hpp"
#include "sim/report/recorder.hpp"

namespace cujit::sim::machine {

void attach_observers(Machine& machine) {
  const check::Settings& settings = machine.config.checks;
  machine.observers = {&recorder(), &exit_observer()};
  if (machine.config.counts()) machine.observers.push_back(&count::counting_observer());
  if (settings.checks != 0) machine.observers.push_back(&check::start_checker(settings));
  if (settings.has(check::Check::memory)) machine.memory.keep_apart();
  if (machine.config.timeout) watch_the_time();
}

}  // namespace cujit::sim::machine
