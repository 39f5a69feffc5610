#include "sim/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <stdexcept>

#include "sim/spelling.hpp"

namespace evictsim::sim {
namespace {

struct MemoryUnit {
  std::string_view name;
  std::int64_t bytes;
};
constexpr std::array memory_units{
    MemoryUnit{"", 1},          MemoryUnit{"b", 1},        MemoryUnit{"k", 1000},          MemoryUnit{"kb", 1 << 10},
    MemoryUnit{"m", 1'000'000}, MemoryUnit{"mb", 1 << 20}, MemoryUnit{"g", 1'000'000'000}, MemoryUnit{"gb", 1 << 30},
};
constexpr std::int64_t largest_memory = std::int64_t{1} << 52;

void parse_into(std::int64_t& value, const Setting& setting, const Version& version, std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::int64_t max =
      setting.name == "maxmemory-samples" ? std::min<std::int64_t>(setting.max, version.max_samples) : setting.max;
  const bool is_number = error == std::errc{} && end == text.end();
  if (is_number && setting.clamped && number >= 0) number = std::clamp(number, setting.min, max);
  if (!is_number || number < setting.min || number > max)
    throw std::invalid_argument{fmt::format("expected a whole number from {} to {}", setting.min, max)};
  value = number;
}

void parse_into(Bytes& value, const Setting& /*setting*/, const Version& /*version*/, std::string_view text) {
  value = parse_memory(text);
}

void parse_into(bool& value, const Setting& /*setting*/, const Version& /*version*/, std::string_view text) {
  if (text != "yes" && text != "no") throw std::invalid_argument{"expected yes or no"};
  value = text == "yes";
}

void parse_into(Policy& value, const Setting& /*setting*/, const Version& version, std::string_view text) {
  const auto* policy = std::ranges::find(policies, text, &Policy::name);
  if (policy == policies.end()) throw std::invalid_argument{suggest(text, names_of(policies))};
  if (!version.offers(*policy)) throw std::invalid_argument{fmt::format("{} has no such policy", version.name)};
  value = *policy;
}

std::string text_of(std::int64_t value) { return std::to_string(value); }
std::string text_of(Bytes value) { return std::to_string(value.count); }
std::string text_of(bool value) { return value ? "yes" : "no"; }
std::string text_of(const Policy& value) { return std::string{value.name}; }

}  // namespace

Config default_config(const Version& version) {
  const bool lazy = version.lazyfree_by_default;
  return {.lazyfree_lazy_eviction = lazy,
          .lazyfree_lazy_expire = lazy,
          .lazyfree_lazy_server_del = lazy,
          .lazyfree_lazy_user_del = lazy,
          .lazyfree_lazy_user_flush = lazy,
          .repl_backlog_size = version.default_backlog};
}

const Setting* find_setting(std::string_view name) {
  const std::string lowered = lower_case(name);
  const auto* setting = std::ranges::find_if(
      settings, [&](const Setting& row) { return row.name == lowered || (!name.empty() && row.alias == lowered); });
  return setting == settings.end() ? nullptr : setting;
}

void apply_setting(Config& config, const Version& version, std::string_view name, std::string_view text) {
  const Setting* setting = find_setting(name);
  if (setting == nullptr)
    throw std::invalid_argument{fmt::format("unknown setting \"{}\"; {}", name, suggest(name, names_of(settings)))};
  if (!setting->exists_in(version))
    throw std::invalid_argument{fmt::format("{} has no setting {}", version.name, setting->name)};
  const std::string value = boost::algorithm::trim_copy(lower_case(text));
  try {
    std::visit([&](auto field) { parse_into(config.*field, *setting, version, value); }, setting->field);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument{fmt::format("{} is \"{:.40}\"; {}", setting->name, text, error.what())};
  }
}

std::string setting_text(const Config& config, const Setting& setting) {
  return std::visit([&](auto field) { return text_of(config.*field); }, setting.field);
}

Bytes parse_memory(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto* unit = std::ranges::find(memory_units, lower_case({end, text.end()}), &MemoryUnit::name);
  if (error != std::errc{} || number < 0 || unit == memory_units.end() || number > largest_memory / unit->bytes)
    throw std::invalid_argument{
        "expected a whole number with an optional unit (b, k, kb, m, mb, g, gb), such as 1536mb"};
  return {number * unit->bytes};
}

}  // namespace evictsim::sim
