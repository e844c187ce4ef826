#pragma once

#include <cstddef>
#include <vector>

#include <cujit/detail/function.hpp>
#include <cujit/program.hpp>

namespace cujit {

struct CompileRequest {
  Program program;
  CompileOptions options{};
};

/// Told on the calling thread, after each request ends, how many have ended and how many there are.
/// If it throws, the remaining requests are cancelled.
using CompileProgress = detail::Function<void(std::size_t done, std::size_t total)>;

/// Compiles on every core, and gives the results in the order of the requests. If any fail, the
/// others still finish and are cached, and then the error of the first that failed is thrown.
CUJIT_API std::vector<Binary> compile_all(const std::vector<CompileRequest>& requests,
                                          const CompileProgress& progress = {},
                                          SourceLocation at = {});

}  // namespace cujit
