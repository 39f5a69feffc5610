#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "scenarios/recording.hpp"

namespace evictsim::scenarios {

/// Equal for scenarios that read the same requests from their files, before any change to a recorded family.
[[nodiscard]] std::string reading_key(const Scenario& scenario);

/// A study's trace and dump, read once and held in memory: all of their keys, or if they are long, a share.
class HeldInput {
 public:
  HeldInput(const Scenario& scenario, Progress progress);

  /// The most keys that are held. The first call reads the files.
  [[nodiscard]] const Recording& fullest();

  /// For a variant of the scenario, at its sample. Null if that needs more keys than are held, and must read the files
  /// itself. Throws workloads::InputError if they are pipes.
  [[nodiscard]] std::shared_ptr<const Recording> recording_for(const Scenario& variant);

 private:
  [[nodiscard]] std::shared_ptr<const Recording> read(const Scenario& scenario) const;

  Scenario scenario_;
  Progress progress_;
  std::map<std::int64_t, std::shared_ptr<const Recording>> by_sampling_;
};

}  // namespace evictsim::scenarios
