#include "compile/standard_headers.hpp"

namespace cujit::detail {

std::shared_ptr<const SourceText> standard_header(std::string_view) { return nullptr; }
bool is_host_header(std::string_view) { return false; }

}  // namespace cujit::detail
