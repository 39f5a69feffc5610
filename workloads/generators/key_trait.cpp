#include "workloads/generators/key_trait.hpp"

#include <ranges>

namespace evictsim::workloads {

KeyTrait::KeyTrait(Distribution distribution, std::uint64_t salt)
    : distribution_{std::move(distribution)}, salt_{salt} {
  if (const auto* choices = std::get_if<std::vector<Choice>>(&distribution_)) {
    choice_table_ = AliasTable{*choices | std::views::transform(&Choice::weight) | std::ranges::to<std::vector>()};
  } else if (std::holds_alternative<LogNormal>(distribution_)) {
    for (std::uint64_t edge = tail_bins; edge <= bins - tail_bins; ++edge)
      quantiles_.push_back(static_cast<float>(quantile_of(distribution_, static_cast<double>(edge) / bins)));
  }
}

}  // namespace evictsim::workloads
