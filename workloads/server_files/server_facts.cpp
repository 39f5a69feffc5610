#include "workloads/server_files/server_facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "sim/spelling.hpp"

namespace evictsim::workloads {
namespace {

/// Major and minor number.
using Series = std::pair<int, int>;

Series series_of(std::string_view release) {
  Series series;
  const char* dot = std::from_chars(release.begin(), release.end(), series.first).ptr;
  if (dot != release.end()) std::from_chars(dot + 1, release.end(), series.second);
  return series;
}

/// The series that behaves most like `series`, where that is not the newest modelled one before it.
Series kindred_series(bool is_valkey, Series series) {
  // Valkey 8.1 brought the bucketed table, and Redis 8.2 the key inside its object.
  if (is_valkey && series >= Series{8, 1}) return std::max(series, Series{9, 1});
  if (!is_valkey && series >= Series{8, 2}) return std::max(series, Series{8, 8});
  return !is_valkey && series == Series{6, 0} ? Series{6, 2} : series;
}

}  // namespace

void ServerFacts::state(StatedSetting setting) {
  std::erase_if(settings, [&](const StatedSetting& old) { return old.name == setting.name; });
  settings.push_back(std::move(setting));
}

const StatedSetting* ServerFacts::find(std::string_view name) const {
  const auto found = std::ranges::find(settings, name, &StatedSetting::name);
  return found == settings.end() ? nullptr : &*found;
}

std::vector<StatedSetting> ServerFacts::settings_for(const sim::Version& target) const {
  const sim::Config defaults = sim::default_config(version != nullptr ? *version : *sim::default_version);
  std::vector<StatedSetting> kept = settings;
  std::erase_if(kept, [&](const StatedSetting& stated) {
    const sim::Setting& setting = *sim::find_setting(stated.name);
    return !setting.exists_in(target) && sim::lower_case(stated.value) == sim::setting_text(defaults, setting);
  });
  return kept;
}

void ServerFacts::set_release(bool is_valkey, std::string_view release) {
  const Series stated = series_of(release);
  // Valkey 7.2 is Redis 7.2 under another name.
  const std::string_view prefix = is_valkey && stated.first >= 8 ? "valkey-" : "redis-";
  const auto series_of_row = [&](const sim::Version& row) { return series_of(row.name.substr(prefix.size())); };
  version = nullptr;
  for (const sim::Version& row : sim::versions)
    if (row.name.starts_with(prefix) && (version == nullptr || series_of_row(row) <= kindred_series(is_valkey, stated)))
      version = &row;
  if (series_of_row(*version) != stated)
    notes.push_back(fmt::format("{} is from {} {}.{}, which is not modelled; the nearest release is {}.", origin,
                                is_valkey ? "Valkey" : "Redis", stated.first, stated.second, version->name));
}

}  // namespace evictsim::workloads
