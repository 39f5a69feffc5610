#pragma once

#include <cmath>
#include <string>

#include "scenarios/fields.hpp"
#include "scenarios/runner.hpp"

namespace evictsim::scenarios {

inline Scenario checked(const std::string& text) {
  Scenario scenario = parse_scenario(text, "test");
  check(scenario);
  return scenario;
}

inline double hit_rate_of(const Result& result) { return result.outcome.totals.counters.hit_rate(); }

inline bool is_near(double value, double expected, double share) {
  return std::abs(value - expected) <= share * expected;
}

}  // namespace evictsim::scenarios
