#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/costs.hpp"
#include "sim/versions.hpp"

namespace evictsim::scenarios {

inline constexpr int cost_file_format = 1;

/// The CPU time of one experiment of a calibration, as measured and as the fitted table prices it.
struct Residual {
  std::string experiment;
  Duration measured{};
  Duration fitted{};
};

/// A cost table, with where and how well it was measured.
struct CostFile {
  std::string server;  ///< "redis-7.2"
  std::string hardware;
  sim::CostTable costs{};
  std::vector<Residual> residuals;
};

/// Both throw workloads::InputError; `name` stands for the text in messages.
[[nodiscard]] CostFile load_costs(const std::string& path);
[[nodiscard]] CostFile parse_costs(std::string_view text, const std::string& name);

[[nodiscard]] std::string costs_text(const CostFile& file);

/// The built-in table measured on this version or, failing that, on the nearest with the same kind of hash table.
[[nodiscard]] const CostFile& default_cost_file(const sim::Version& version);
[[nodiscard]] inline sim::CostTable default_costs(const sim::Version& version) {
  return default_cost_file(version).costs;
}

/// A sentence for a report's assumptions: on which server and hardware the default table was measured.
[[nodiscard]] std::string default_costs_note(const sim::Version& version);

}  // namespace evictsim::scenarios
