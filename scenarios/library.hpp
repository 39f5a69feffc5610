#pragma once

#include <span>

#include "workloads/embedded_file.hpp"

namespace evictsim::scenarios {

/// The built-in scenarios, as the JSON of scenarios/library/.
std::span<const workloads::EmbeddedFile> library_files();

}  // namespace evictsim::scenarios
