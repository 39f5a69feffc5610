#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/versions.hpp"

namespace evictsim::live {

/// What a server's binary turned out to be.
struct Identity {
  std::filesystem::path binary;
  std::string release;                    ///< "Redis 7.0.15"
  const sim::Version* version = nullptr;  ///< The nearest that is modelled.
  sim::Allocator allocator = sim::Allocator::jemalloc;
  std::vector<std::string> notes;  ///< Where the model is only near it.
};

/// Starts the server for a moment and asks it. Throws workloads::InputError.
[[nodiscard]] Identity identify(const std::filesystem::path& binary);

}  // namespace evictsim::live
