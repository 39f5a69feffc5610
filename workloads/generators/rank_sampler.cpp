#include "workloads/generators/rank_sampler.hpp"

#include <algorithm>
#include <cmath>

namespace evictsim::workloads {

RankSampler::RankSampler(std::int64_t keys, const Zipf& zipf) : exponent_{zipf.exponent} {
  // Runs this short leave about one draw in 30 to the exact test, and a million keys need only 6 KB of them.
  constexpr std::int64_t rank_over_length = 24;
  std::vector<double> weights;
  for (std::int64_t first = 0; first < keys; first += runs_.back().length) {
    const std::int64_t length = exponent_ == 0 ? keys : std::min(1 + first / rank_over_length, keys - first);
    add_run(first, length);
    weights.push_back(static_cast<double>(length) * relative_weight(first, 0));
  }
  table_ = AliasTable{weights};
}

RankSampler::RankSampler(std::int64_t keys, const Tiers& tiers) {
  std::vector<double> weights;
  Tier taken;
  const auto add = [&](const Tier& tier) {
    const auto rank_at = [&](double share) -> std::int64_t { return std::llround(share * static_cast<double>(keys)); };
    const std::int64_t first = std::min(rank_at(taken.keys), keys - 1);
    taken = {.keys = taken.keys + tier.keys, .requests = taken.requests + tier.requests};
    add_run(first, std::clamp<std::int64_t>(rank_at(taken.keys) - first, 1, keys - first));
    weights.push_back(std::max(tier.requests, 0.0));
  };
  for (const Tier& tier : tiers) add(tier);
  add({.keys = 1 - taken.keys, .requests = 1 - taken.requests});
  table_ = AliasTable{weights};
}

void RankSampler::add_run(std::int64_t first, std::int64_t length) {
  const auto sure_tickets = static_cast<std::uint32_t>(relative_weight(first + length - 1, first) * tickets);
  runs_.push_back(
      {.first = first & (2 * max_family_keys - 1), .sure_tickets = sure_tickets % (2 * tickets), .length = length});
}

bool RankSampler::accepts(const Run& run, std::int64_t rank, std::uint32_t ticket) const {
  return ticket < relative_weight(rank, run.first) * tickets;
}

double RankSampler::relative_weight(std::int64_t rank, std::int64_t hotter_rank) const {
  return std::pow(static_cast<double>(hotter_rank + 1) / static_cast<double>(rank + 1), exponent_);
}

}  // namespace evictsim::workloads
