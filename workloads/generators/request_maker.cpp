#include "workloads/generators/request_maker.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/setup.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::workloads {
namespace {

std::uint64_t first_key_of(const Family& family) { return sim::seed_for(0, family.owner()); }

std::uint32_t whole_within(double value, std::uint32_t min, std::uint32_t max) {
  return static_cast<std::uint32_t>(std::clamp<double>(value + 0.5, min, max));
}

std::uint32_t longest_value(sim::ValueType type) {
  switch (type) {
    case sim::ValueType::string: return sim::max_value_bytes;
    case sim::ValueType::integer: return 18;
    case sim::ValueType::small_integer: return 4;
    case sim::ValueType::integer_set: return 8;
    default: return sim::max_element_bytes;
  }
}

Duration bounded_ttl(double nanoseconds) {
  constexpr auto shortest = static_cast<double>(Duration{1ms}.count());
  constexpr auto longest = static_cast<double>(sim::max_run_time.count());
  return Duration{static_cast<std::int64_t>(std::clamp(nanoseconds, shortest, longest))};
}

}  // namespace

sim::KeyId synthetic_key(const Family& family, std::int64_t rank) {
  return sim::KeyId{first_key_of(family) + (std::holds_alternative<Unique>(family.popularity) ? -rank : rank - 1)};
}

RequestMaker::RequestMaker(const Family& family, std::uint16_t family_index, std::int64_t sampling, std::uint64_t seed,
                           bool needs_slots)
    : family_{&family},
      sampling_bits_{std::countr_zero(static_cast<std::uint64_t>(sampling))},
      needs_slots_{needs_slots},
      first_key_{first_key_of(family)},
      key_size_{family.key_size, sim::seed_for(seed, "key size")},
      value_size_{family.value_size, sim::seed_for(seed, "value size")},
      elements_{family.elements, sim::seed_for(seed, "elements")},
      ttl_{family.ttl, sim::seed_for(seed, "ttl")},
      ttl_lot_{Between{0, 1}, sim::seed_for(seed, "no ttl")},
      rank_random_{sim::seed_for(seed, "rank " + family.name)},
      mix_random_{sim::seed_for(seed, "mix " + family.name)},
      jitter_random_{sim::seed_for(seed, "jitter " + family.name)} {
  if (const auto* zipf = std::get_if<Zipf>(&family.popularity)) ranks_.emplace(family.keys, *zipf);
  if (const auto* tiers = std::get_if<Tiers>(&family.popularity)) ranks_.emplace(family.keys, *tiers);

  std::vector<double> weights;
  for (const MixShare& share : family.mix) {
    mix_.push_back(*std::ranges::find(operations, share.operation, &Operation::name));
    weights.push_back(share.weight);
  }
  mix_table_ = AliasTable{weights};

  pattern_.family = family_index;
  pattern_.database = static_cast<std::uint8_t>(family.database);
  pattern_.value.type = family.type;
  if (family.type == sim::ValueType::hash) pattern_.value.field_bytes = static_cast<std::uint8_t>(family.field_size);
  if (!family.hash_tag.empty()) pattern_.slot = cluster_slot(family.hash_tag);
  set_sizes({&pattern_, 1}, true);
  set_ttls({&pattern_, 1});
  if (mix_.size() == 1) set_operation(pattern_, mix_.front());
}

void RequestMaker::complete(std::span<sim::Request> requests) {
  choose_keys(requests);
  set_sizes(requests, false);
  if (ttl_.varies() || family_->no_ttl_share > 0 || family_->expire_at) set_ttls(requests);
  if (family_->ttl_jitter != Jitter{0.0}) add_jitter(requests);
  if (needs_slots_ && family_->hash_tag.empty()) set_slots(requests);
  if (mix_.size() > 1 || mix_.front().command > sim::Command::set)
    for (sim::Request& request : requests) set_operation(request, mix_[mix_table_.pick(mix_random_())]);
}

void RequestMaker::choose_keys(std::span<sim::Request> requests) {
  const auto assign = [&, first = first_key_, bits = sampling_bits_](auto next_rank) {
    const double drift = family_->drift / 1e9;
    for (sim::Request& request : requests) {
      std::int64_t number = next_rank();
      if (drift > 0) number -= static_cast<std::int64_t>(static_cast<double>((request.at - time_zero).count()) * drift);
      request.key = sim::KeyId{first + (number >> bits)};
    }
  };
  const std::int64_t step = std::int64_t{1} << sampling_bits_;
  if (ranks_) {
    ranks_->prepare_for(requests.size());
    RandomStream random = rank_random_;
    assign([&] { return ranks_->draw(random); });
    rank_random_ = random;
  } else if (std::holds_alternative<Unique>(family_->popularity)) {
    assign([&] { return turn_ -= step; });
  } else {
    assign([&] { return std::exchange(turn_, turn_ + step < family_->keys ? turn_ + step : 0); });
  }
}

void RequestMaker::set_sizes(std::span<sim::Request> requests, bool even_if_fixed) const {
  if (even_if_fixed || key_size_.varies())
    key_size_.apply(requests, [](sim::Request& request, double size) {
      request.key_bytes = static_cast<std::uint16_t>(whole_within(size, 1, sim::max_key_bytes));
    });
  if (even_if_fixed || value_size_.varies())
    value_size_.apply(requests, [longest = longest_value(family_->type)](sim::Request& request, double size) {
      const std::uint32_t bytes = whole_within(size, 0, longest);
      request.value.value_bytes =
          request.value.type == sim::ValueType::integer_set ? std::bit_ceil(std::max(bytes, 2U)) : bytes;
    });
  if (sim::is_collection(family_->type) && (even_if_fixed || elements_.varies()))
    elements_.apply(requests, [](sim::Request& request, double count) {
      request.value.elements = whole_within(count, 1, max_elements);
    });
}

void RequestMaker::set_ttls(std::span<sim::Request> requests) const {
  ttl_.apply(requests, [deadline = family_->expire_at.value_or(time_zero)](sim::Request& request, double seconds) {
    request.fixed_deadline = request.at < deadline;
    request.ttl = request.fixed_deadline ? deadline - request.at : bounded_ttl(seconds * 1e9 + 0.5) * (seconds > 0);
  });
  if (family_->no_ttl_share > 0)
    ttl_lot_.apply(requests, [share = family_->no_ttl_share](sim::Request& request, double lot) {
      request.ttl *= lot >= share;
      request.fixed_deadline &= lot >= share;
    });
}

void RequestMaker::add_jitter(std::span<sim::Request> requests) {
  const Strayer stray{family_->ttl_jitter, family_->jitter_direction};
  for (sim::Request& request : requests) {
    const auto ttl = static_cast<double>(request.ttl.count());
    request.ttl = bounded_ttl(stray(ttl, to_share(jitter_random_()))) * (ttl > 0);
  }
}

void RequestMaker::set_operation(sim::Request& request, const Operation& operation) const {
  request.command = operation.command;
  request.condition = operation.condition;
  request.fill = operation.fills & family_->fill;
  request.keep_ttl = operation.keeps_ttl;
  if (operation.command == sim::Command::append || operation.command == sim::Command::pop)
    request.value.elements = static_cast<std::uint32_t>(family_->push_elements);
  // EXPIRE with no time would delete the key.
  if (operation.command == sim::Command::expire && request.ttl == 0s) request.command = sim::Command::persist;
}

void RequestMaker::set_slots(std::span<sim::Request> requests) const {
  const auto tags = static_cast<std::uint64_t>(family_->hash_tags);
  for (sim::Request& request : requests) {
    std::uint64_t bits = sim::scramble(static_cast<std::uint64_t>(request.key));
    if (tags > 0) bits = sim::scramble(first_key_ + sim::scale_to(bits, tags));
    request.slot = static_cast<std::uint16_t>(bits % sim::cluster_slots);
  }
}

}  // namespace evictsim::workloads
