#pragma once

#include <optional>
#include <string>

/// Private temporary folders. Each is named after its process, so that others can tell when it has
/// been abandoned: Windows cannot remove a file that a library will open by its path.
namespace cujit::platform {

std::string temporary_folder();

/// Makes one, and gives its number.
std::optional<int> make_scratch_folder();
std::string scratch_folder(int number);

/// Removes those of this process and of every process that has ended.
void remove_scratch_folders();

}  // namespace cujit::platform
