#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "workloads/server_files/server_facts.hpp"

namespace evictsim::workloads {

inline constexpr int max_include_depth = 16;
inline constexpr int max_included_files = 1000;

struct ConfigFile {
  ServerFacts facts;
  bool is_config_get = false;
  std::size_t directives = 0;  ///< Modelled or not.
  /// The few unmodelled directives that bear on memory, such as `activedefrag`. No other is kept: it may be a secret.
  std::map<std::string, std::string, std::less<>> related;
};

/// Reads a redis.conf with its includes, or the output of CONFIG GET in any form that redis-cli prints.
[[nodiscard]] ConfigFile read_config(const std::string& path);

/// Whether the first bytes of a file hold a directive that only a server's config has.
[[nodiscard]] bool looks_like_config(std::string_view head);

}  // namespace evictsim::workloads
