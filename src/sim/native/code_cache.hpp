#pragma once

// Machine code on this machine's disk, beside cujit's cache. It is never shared, and a folder that
// another user could have written to is never used. A cache that fails costs time only.

#include <string>
#include <string_view>

namespace cujit::sim::native {

/// Names the machine code for `bitcode`, from this build, on this CPU.
std::string cache_key(std::string_view bitcode);

/// Empty if there is none, or if it is damaged.
std::string find_object(const std::string& key);
void keep_object(const std::string& key, std::string_view object);

}  // namespace cujit::sim::native
