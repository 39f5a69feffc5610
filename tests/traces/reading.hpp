#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/traces/trace.hpp"

namespace evictsim::testing {

using TraceFlags = std::initializer_list<std::pair<std::string_view, std::string_view>>;

struct ReadTrace {
  std::vector<sim::StoredKey> stored_keys;
  std::vector<sim::Request> requests;
  std::vector<std::string> families;
  Duration unix_time_at_zero{};
  std::string notes;  ///< All of them, joined.
};

[[nodiscard]] workloads::TraceOptions options_from(TraceFlags flags);
[[nodiscard]] ReadTrace read_to_end(workloads::RequestSource& source);

/// Reads `content` as a file named "t".
[[nodiscard]] ReadTrace read_trace(std::string content, TraceFlags flags = {},
                                   const std::optional<workloads::WarmStart>& warm_start = std::nullopt);

/// The message with which it is refused, or "accepted".
[[nodiscard]] std::string refusal_of(std::string content, TraceFlags flags = {},
                                     const std::optional<workloads::WarmStart>& warm_start = std::nullopt);

[[nodiscard]] inline bool mentions(std::string_view text, std::string_view part) { return text.contains(part); }

}  // namespace evictsim::testing
