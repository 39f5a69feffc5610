#include "scenarios/studies/fit/key_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "scenarios/human.hpp"
#include "scenarios/studies/fit/families.hpp"
#include "scenarios/studies/fit/recovered_ttls.hpp"

namespace evictsim::scenarios::fitting {
namespace {

constexpr std::size_t most_key_groups = 16;
constexpr double smallest_key_group = 200;

/// Whether the memory of a group is spread over idle times differently from its keys.
bool size_goes_with_popularity(const KeyGroup& group) {
  const Bin all = group.idle.total();
  double gap = 0;
  return std::ranges::any_of(group.idle, [&](const Bin& bin) {
    gap += bin.keys / all.keys - bin.sum / all.sum;
    return std::abs(gap) > 0.02;
  });
}

KeyGroup joined(const SizeBands& sizes) {
  KeyGroup whole;
  for (const auto& [band, group] : sizes) whole.add(group);
  return whole;
}

/// Hits spread the time that keys have left over all that lies below their TTL. So keys above a band that is all but
/// empty are another kind than those below it, whatever their names. Each kind is filed under its highest band.
TtlBands kinds_in(const TtlBands& bands) {
  constexpr double stray_share = 0.002;
  double all_keys = 0;
  for (const auto& [band, sizes] : bands) all_keys += joined(sizes).keys;
  TtlBands kinds;
  int lowest_filled = 0;
  for (const auto& [band, sizes] : std::views::reverse(bands)) {
    const double keys = joined(sizes).keys;
    const bool is_filled = keys > stray_share * all_keys;
    const bool starts_kind = kinds.empty() || (is_filled && band + 1 < lowest_filled && keys >= smallest_key_group);
    SizeBands& kind = starts_kind ? kinds[band] : kinds.begin()->second;
    for (const auto& [size, group] : sizes) kind[size].add(group);
    if (is_filled && (starts_kind || band + 1 >= lowest_filled)) lowest_filled = band;
  }
  return kinds;
}

/// One group, or one for each band of sizes if these go with popularity.
void add_groups(std::vector<KeyGroup>& groups, const std::string& name, const SizeBands& sizes) {
  KeyGroup whole = joined(sizes);
  if (whole.keys < 10 * smallest_key_group || !size_goes_with_popularity(whole)) {
    groups.emplace_back(std::move(whole)).name = name;
    return;
  }
  for (const auto& [band, group] : sizes)
    groups.emplace_back(group).name = fmt::format("{} (to {})", name, human(Bytes{std::int64_t{4} << (2 * band)}));
}

/// Makes the names distinct, by what tells the groups of one family apart.
void name_apart(std::vector<KeyGroup>& groups) {
  const std::vector<KeyGroup> plain = groups;
  std::set<std::string> taken;
  for (KeyGroup& group : groups) {
    const auto sibling_differs = [&, name = group.name](auto field) {
      return std::ranges::any_of(
          plain, [&](const KeyGroup& other) { return other.name == name && other.*field != group.*field; });
    };
    const bool by_database = sibling_differs(&KeyGroup::database);
    if (sibling_differs(&KeyGroup::has_ttl) && !group.has_ttl) group.name += " (no TTL)";
    if (by_database) group.name += fmt::format(" (db {})", group.database);
    while (!taken.insert(group.name).second) group.name += "+";
  }
}

}  // namespace

void KeyGroup::add(const KeyGroup& other) {
  database = other.database;
  has_ttl = other.has_ttl;
  for (const auto sum :
       {&KeyGroup::keys, &KeyGroup::bytes, &KeyGroup::key_bytes, &KeyGroup::element_bytes, &KeyGroup::field_bytes})
    this->*sum += other.*sum;
  for (const auto bins :
       {&KeyGroup::idle, &KeyGroup::dead_idle, &KeyGroup::left_at_touch, &KeyGroup::memory, &KeyGroup::natural_sizes})
    (this->*bins).add(other.*bins);
  std::ranges::transform(types, other.types, types.begin(), std::plus{});
}

workloads::Family KeyGroup::family(const sim::MemoryModel& model) const {
  workloads::Family family{.name = name, .key_size = std::max(1.0, std::round(key_bytes / keys)), .database = database};
  // A mix of types becomes strings that take the same memory.
  if (const auto* most = std::ranges::max_element(types); *most > 0.99 * keys)
    family.type = static_cast<sim::ValueType>(most - types.begin());
  if (sim::is_collection(family.type)) family.value_size = std::round(element_bytes / keys);
  if (family.type == sim::ValueType::integer_set)
    family.value_size = std::bit_ceil(static_cast<unsigned>(element_bytes / keys)) * 1.0;
  if (family.type == sim::ValueType::hash) family.field_size = std::llround(field_bytes / keys);
  std::vector<workloads::Choice> held;
  std::vector<double> natural;
  for (std::size_t bin = 0; bin < memory.size(); ++bin) {
    if (memory[bin].keys == 0) continue;
    held.push_back({memory[bin].mean(), memory[bin].keys});
    natural.push_back(natural_sizes[bin].mean());
  }
  set_sizes(family, held, natural, has_ttl, model);
  return family;
}

void KeyGrouper::add(std::span<const sim::StoredKey> keys) {
  for (const sim::StoredKey& key : keys) {
    const auto whole = static_cast<double>(model_.key_bytes(key.key_bytes, key.value, key.deadline.has_value()).count);
    const double pieces = std::max(1.0, whole / largest_key_);
    const double bytes = whole / pieces;
    const Duration idle = key.idle.value_or(0s);
    const double left = key.deadline ? to_seconds(*key.deadline) + to_seconds(idle) : 0;
    TtlBands& bands = by_family_[{key.family, key.database, key.deadline.has_value()}];
    KeyGroup& group = bands[std::ilogb(std::max(1.0, left))][std::ilogb(bytes) / 2];
    group.database = key.database;
    group.has_ttl = key.deadline.has_value();
    group.keys += pieces;
    group.bytes += whole;
    group.key_bytes += pieces * key.key_bytes;
    group.element_bytes += pieces * key.value.value_bytes;
    group.field_bytes += pieces * key.value.field_bytes;
    group.types[std::to_underlying(key.value.type)] += pieces;
    const std::size_t memory_bin = bin_of(static_cast<std::uint64_t>(bytes)) / 2;
    group.memory.add(memory_bin, {pieces, whole});
    group.natural_sizes.add(
        memory_bin, {pieces, 1.0 * (sim::is_collection(key.value.type) ? key.value.elements : key.value.value_bytes)});

    const bool is_dead = key.deadline && *key.deadline < time_zero;
    (is_dead ? group.dead_idle : group.idle).add(bin_of(idle / 1s), {pieces, whole});
    if (!key.deadline || is_dead) continue;
    group.left_at_touch.add(bin_of(static_cast<std::uint64_t>(left)), {pieces, pieces * left, left});
  }
}

std::vector<KeyGroup> KeyGrouper::groups(std::span<const std::string> family_names) const {
  std::vector<KeyGroup> found;
  for (const auto& [place, bands] : by_family_) {
    const TtlBands kinds = kinds_in(bands);
    const std::string& name = family_names[std::get<0>(place)];
    for (const auto& [band, sizes] : kinds) {
      const Quantity ttl{usual_longest_ttl(joined(sizes).left_at_touch), Unit::seconds};
      add_groups(found, kinds.size() > 1 ? fmt::format("{} (TTL {})", name, human(ttl)) : name, sizes);
    }
  }
  double all_keys = 0;
  double all_bytes = 0;
  for (const KeyGroup& group : found) all_keys += group.keys, all_bytes += group.bytes;
  std::ranges::stable_sort(found, std::greater{},
                           [&](const KeyGroup& group) { return group.keys / all_keys + group.bytes / all_bytes; });

  std::vector<KeyGroup> kept;
  std::map<std::pair<int, bool>, KeyGroup> others;
  for (KeyGroup& group : found) {
    if (kept.size() < most_key_groups && group.keys >= smallest_key_group && group.name != "other")
      kept.push_back(std::move(group));
    else
      others[{group.database, group.has_ttl}].add(group);
  }
  for (auto& [place, group] : others) kept.emplace_back(std::move(group)).name = "other";
  name_apart(kept);
  return kept;
}

}  // namespace evictsim::scenarios::fitting
