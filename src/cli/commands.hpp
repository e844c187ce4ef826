#pragma once

namespace CLI {
class App;
}

/// Each function adds one subcommand. Its callback throws to fail, and `main` prints the message;
/// CLI::RuntimeError sets the exit status and prints nothing.
namespace cujit::cli {

void add_info(CLI::App& app);
void add_compile(CLI::App& app);
void add_cache(CLI::App& app);
void add_sim(CLI::App& app);

}  // namespace cujit::cli
