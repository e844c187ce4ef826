#pragma once

#include <cstdint>

/// What the simulator does about a SIGSEGV. Any that is not its business goes to the handler that
/// the program had before. A handler that the program installs later comes first.
namespace cujit::sim::machine {

class Context;

/// Has the program's use of these device addresses named, before it goes on to crash.
void explain_host_faults_in(std::uint64_t begin, std::uint64_t size);

/// Has work that meets a hole in registered memory fault its context, instead of crashing.
void survive_lost_host_pages();

/// Says, for a scope, that this thread does a context's work, without the machine's lock.
class WorkingFor {
 public:
  explicit WorkingFor(Context& context) { set(&context); }
  WorkingFor(const WorkingFor&) = delete;
  WorkingFor& operator=(const WorkingFor&) = delete;
  /// Needs the lock again.
  ~WorkingFor();

  /// Without a scope, for the threads that only ever run kernels.
  static void set(Context* context);
};

}  // namespace cujit::sim::machine
