#pragma once

#include "scenarios/fields.hpp"
#include "scenarios/studies/laboratory.hpp"
#include "scenarios/studies/study.hpp"
#include "scenarios/studies/workload.hpp"

namespace evictsim::scenarios {

inline Study study_of(const std::string& scenario, std::vector<std::string> axes,
                      std::vector<std::string> requirements = {}) {
  return {
      .scenario = parse_scenario(scenario, "test"), .axes = std::move(axes), .requirements = std::move(requirements)};
}

template <class Answer>
Answer answered(std::optional<Answer> (*ask)(const Study&, Laboratory&), const Study& study) {
  Laboratory laboratory{workload_of(study)};
  return *ask(study, laboratory);
}

inline constexpr const char* uniform_reads =
    R"({"settings": {"maxmemory": "2mb", "maxmemory-policy": "allkeys-lru"}, "duration": "60s",
  "families": [{"name": "a", "keys": 20000, "rate": 2000}]})";

inline constexpr const char* cache_and_locks =
    R"({"settings": {"maxmemory": "1500kb", "maxmemory-policy": "allkeys-lru"}, "duration": "30s",
  "families": [{"name": "cache", "keys": 20000, "rate": 1000, "ttl": "1h"},
               {"name": "lock", "keys": 50, "rate": 0, "preload": true, "protect": true}]})";

}  // namespace evictsim::scenarios
