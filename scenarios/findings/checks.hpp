#pragma once

#include <fmt/format.h>

#include <span>
#include <vector>

#include "scenarios/findings.hpp"
#include "scenarios/human.hpp"

// Each check adds what it finds, and nothing if all is well.
namespace evictsim::scenarios::checks {

using Findings = std::vector<Finding>;

void unit_slip(const sim::Config& config, Findings& found);
void fragmentation(const ServerFacts& facts, Findings& found);
void risky_settings(const ServerFacts& facts, Findings& found);

void memory(const Result& result, Findings& found);
void eviction(const Result& result, Findings& found);
void expiry(const Result& result, Findings& found);
void load(const Result& result, Findings& found);

/// The settings in force at `time`.
[[nodiscard]] const sim::Config& config_at(const Result& result, Instant time);

/// The series from the end of the warm-up, led by the row before, or by an empty server at time zero.
[[nodiscard]] std::vector<const sim::Reading*> measured_rows(const Result& result);

}  // namespace evictsim::scenarios::checks
