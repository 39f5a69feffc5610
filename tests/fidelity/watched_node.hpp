#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "live/connection.hpp"
#include "scenarios/scenario.hpp"
#include "sim/outcome.hpp"
#include "workloads/request_source.hpp"

namespace evictsim::testing {

/// A real server under a scenario's gets, sets and deletes of strings, with keys named FAMILY:NUMBER as in production.
class WatchedNode {
 public:
  WatchedNode(const std::filesystem::path& binary, const scenarios::Scenario& scenario);

  /// Returns the hit rate of that time.
  double run_for(Duration span);
  /// Lets a new limit take effect for `settling`, and returns the hit rate of the `span` after that.
  double hit_rate_at(Bytes maxmemory, Duration settling, Duration span);

  /// `section` is "all" or "default".
  [[nodiscard]] std::string info(std::string_view section);
  /// Returns the dump's path.
  [[nodiscard]] std::string save();

 private:
  void serve(const std::vector<sim::Request>& pipeline);
  void send_write(const sim::Request& request);
  [[nodiscard]] std::string name_of(const sim::Request& request) const;

  live::ServerProcess server_;
  live::Connection client_;
  std::unique_ptr<workloads::RequestSource> source_;
  std::vector<std::string> families_;
  std::span<const sim::Request> unsent_;
  Instant now_;
  sim::KeyCounters reads_;
};

}  // namespace evictsim::testing
