#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/settings.hpp"
#include "sim/versions.hpp"

namespace evictsim::workloads {

struct StatedSetting {
  std::string name;    ///< As in sim::settings.
  std::string value;   ///< As redis.conf spells it, ready for sim::apply_setting.
  std::string origin;  ///< Such as "redis.conf:12".
};

/// What one INFO reply, config, dump or preset says of a server. What it leaves open is empty.
struct ServerFacts {
  std::string origin;                     ///< The file or the preset.
  const sim::Version* version = nullptr;  ///< The nearest release that is modelled.
  bool version_is_inferred = false;       ///< From the directives of a config; a stated version outranks it.
  std::optional<sim::Allocator> allocator;
  std::optional<bool> is_32_bit;
  std::optional<Bytes> startup_memory;
  std::optional<double> fragmentation;  ///< Only if it comes to over 100 MB: a small server's is mostly its own code.
  std::optional<int> clients;
  std::optional<int> replicas;
  std::vector<StatedSetting> settings;  ///< Each at most once.
  std::vector<std::string> notes;       ///< What was assumed or is not modelled, as sentences for the report.

  /// Replaces any earlier value of the setting.
  void state(StatedSetting setting);
  [[nodiscard]] const StatedSetting* find(std::string_view name) const;

  /// The settings to apply to a `target` server. Stock configs restate defaults, so a setting that `target` lacks is
  /// left out if it has its default value; any other stays, for sim::apply_setting to refuse by name.
  [[nodiscard]] std::vector<StatedSetting> settings_for(const sim::Version& target) const;

  /// Takes the modelled version nearest to a release such as "7.0.15", with a note if it is of another series.
  void set_release(bool is_valkey, std::string_view release);
};

}  // namespace evictsim::workloads
