#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/request.hpp"
#include "workloads/traces/member_change.hpp"

namespace evictsim::workloads {

/// A capture holds no replies, so this works out how many members a command really added or removed, from the members
/// that it has seen lately. It takes a few megabytes, however long the capture is.
class MemberMemory {
 public:
  /// Adding the same members again becomes an update, and a removal by score gets its count.
  void correct(std::span<sim::Request> requests, std::span<const MemberChange> changes);

 private:
  /// From a key and a score to the member.
  using Scores = std::multimap<std::pair<std::uint64_t, double>, std::uint64_t>;

  struct KeyDeadline {
    std::uint64_t key = 0;
    Instant at = never;
  };

  /// Whether it is no longer known which members the key has. Also keeps its deadline.
  [[nodiscard]] bool loses_members(const sim::Request& request, std::uint64_t id, bool names_members);
  void change_members(sim::Request& request, std::uint64_t key, const MemberChange& change);
  [[nodiscard]] std::uint32_t remove_by_score(std::uint64_t key, const MemberChange& change);
  void forget_score(std::uint64_t member);

  // All by hash: a clash only forgets.
  std::vector<KeyDeadline> deadlines_ = std::vector<KeyDeadline>(1 << 16);
  std::array<std::uint8_t, 1 << 16> deletions_{};
  std::array<std::uint32_t, 1 << 18> seen_{};
  std::uint64_t flushes_ = 0;

  bool keeps_scores_ = false;  ///< They cost time, so only once something removes by score.
  Scores scores_;
  std::unordered_map<std::uint64_t, Scores::iterator> score_of_;
  std::deque<std::uint64_t> scored_;  ///< Oldest first.
};

}  // namespace evictsim::workloads
