#pragma once

#include <cstdint>
#include <vector>

#include "workloads/generators/alias_table.hpp"
#include "workloads/generators/family.hpp"
#include "workloads/generators/random_stream.hpp"

namespace evictsim::workloads {

/// Draws ranks, from 0 for the hottest, with no table per key. It picks a run of ranks that are about equally likely,
/// then a rank within it, and corrects for the difference by rejection, so that the law is exact.
class RankSampler {
 public:
  RankSampler(std::int64_t keys, const Zipf& zipf);
  RankSampler(std::int64_t keys, const Tiers& tiers);

  [[nodiscard]] std::int64_t draw(RandomStream& random) const {
    while (true) {
      const Run& run = runs_[table_.pick(random())];
      const std::uint64_t bits = random();
      const std::int64_t rank = run.first + static_cast<std::int64_t>(sim::scale_to(bits, run.length));
      const auto ticket = static_cast<std::uint32_t>(bits % tickets);
      if (ticket < run.sure_tickets || accepts(run, rank, ticket)) [[likely]]
        return rank;
    }
  }

  /// With many families taking turns, the tables have left the processor's cache by the next.
  [[gnu::always_inline]] void prepare_for(std::size_t draws) const {
    constexpr std::size_t runs_worth_a_draw = 16;
    if (runs_.size() > runs_worth_a_draw * draws) return;
    table_.prefetch();
    prefetch_whole(runs_);
  }

 private:
  static constexpr std::uint32_t tickets = 1 << 20;

  struct Run {
    std::int64_t first : 42 = 0;
    std::uint64_t sure_tickets : 22 = tickets;  ///< Those that even its coldest rank accepts.
    std::int64_t length = 0;
  };

  void add_run(std::int64_t first, std::int64_t length);
  [[nodiscard, gnu::pure]] bool accepts(const Run& run, std::int64_t rank, std::uint32_t ticket) const;
  [[nodiscard]] double relative_weight(std::int64_t rank, std::int64_t hotter_rank) const;

  double exponent_ = 0;
  std::vector<Run> runs_;
  AliasTable table_;
};

}  // namespace evictsim::workloads
