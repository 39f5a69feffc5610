#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "scenarios/recording.hpp"

namespace evictsim::scenarios {

/// 1.4 GB at most. A fixed number, so that every machine thins a trace alike.
inline constexpr std::int64_t most_held_requests = 30'000'000;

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

  /// The same for an abridged run, which must have few enough requests to be held. Never null.
  [[nodiscard]] std::shared_ptr<const Recording> abridged_for(const Scenario& variant, std::int64_t speed);

 private:
  [[nodiscard]] std::shared_ptr<const Recording> read(const Scenario& scenario) const;

  Scenario scenario_;
  Progress progress_;
  std::map<std::int64_t, std::shared_ptr<const Recording>> by_sampling_;
  // By reading key, speed and sampling.
  std::map<std::tuple<std::string, std::int64_t, std::int64_t>, std::shared_ptr<const Recording>> abridged_;
};

}  // namespace evictsim::scenarios
