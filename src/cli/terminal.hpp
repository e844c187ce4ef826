#pragma once

#include <cstdio>

namespace cujit::cli {

bool is_terminal(std::FILE* stream);

/// Makes standard output carry bytes as they are, and a terminal show UTF-8.
void prepare_standard_streams();

}  // namespace cujit::cli
