#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "workloads/server_files/server_facts.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::workloads {

inline constexpr int max_include_depth = 16;
inline constexpr int max_included_files = 1000;

/// Nothing is kept of the other directives, as they include passwords.
struct ConfigFile {
  ServerFacts facts;
  bool is_config_get = false;
  std::optional<bool> activedefrag;
};

/// Reads a redis.conf with its includes, or the output of CONFIG GET in any form that redis-cli prints.
[[nodiscard]] ConfigFile read_config(const std::string& path);
[[nodiscard]] ConfigFile read_config(InputFile file);

/// Whether the first bytes of a file hold a directive that only a server's config has.
[[nodiscard]] bool looks_like_config(std::string_view head);

}  // namespace evictsim::workloads
