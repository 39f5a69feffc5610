#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/server.hpp"

namespace evictsim::sim {

/// The primaries, each with an equal run of the hash slots. A standalone server is a cluster of one.
class Cluster {
 public:
  /// `setup` must outlive the cluster.
  explicit Cluster(const Setup& setup);

  [[nodiscard]] std::deque<Server>& nodes() { return nodes_; }

  void load(std::span<const StoredKey> keys);
  void serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses);
  /// Requests may wait to be served until one of these two is called.
  void deliver_all();
  void advance_to(Instant time);

 private:
  struct Share {
    std::vector<Request> requests;
    std::vector<std::uint32_t> next_uses;
  };

  [[nodiscard]] std::size_t owner_of(std::uint16_t slot) const {
    return std::size_t{slot} % cluster_slots * shares_.size() / cluster_slots;
  }
  void finish_loading();
  void deliver(std::size_t node);

  std::deque<Server> nodes_;
  std::vector<Share> shares_;  // Requests that wait until there are enough for their node to prefetch.
  bool loading_ = false;
};

}  // namespace evictsim::sim
