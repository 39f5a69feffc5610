#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/scenario.hpp"

namespace evictsim::scenarios {

inline constexpr std::size_t max_study_rows = 2000;
inline constexpr int max_seeds = 100;

/// A setting or a field, by a name that set_field knows, and its value.
struct Change {
  std::string name;
  std::string value;

  friend auto operator<=>(const Change&, const Change&) = default;
};
using Changes = std::vector<Change>;

/// A question for compare, size or tune, as the user put it.
struct Study {
  std::string kind;
  Scenario scenario;
  std::vector<std::string> axes;          ///< Each is "NAME=A,B,...".
  std::vector<std::string> requirements;  ///< Such as "hit_rate>=0.95".
  std::optional<int> seeds;
  bool with_yardsticks = false;      ///< For compare.
  double growth = 1;                 ///< For size.
  std::vector<std::string> jitters;  ///< For tune: shares or times to try.
  std::string jitter_direction;
  std::string command_line;
};

/// Every combination of the axes' values, the first axis changing slowest. No axes give one row with no changes.
[[nodiscard]] std::vector<Changes> crossed(const std::vector<std::string>& axes);

/// The axis of every real policy that the scenario's server offers, starting with its own.
[[nodiscard]] std::string policy_axis(const Scenario& scenario);

/// Throws workloads::InputError if a change is refused, or the outcome fails check().
[[nodiscard]] Scenario with_changes(Scenario scenario, const Changes& changes);

/// Whether the workload has no way to show a hot key going cold, which is what LFU is slow to notice.
[[nodiscard]] bool has_fixed_popularity(const Scenario& scenario);

/// "allkeys-lfu, hz 50", or "as it is".
[[nodiscard]] std::string label_of(const Changes& changes);

/// Splits at the commas that are not within brackets.
[[nodiscard]] std::vector<std::string> split_list(std::string_view text);

}  // namespace evictsim::scenarios
