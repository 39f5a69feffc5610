#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// A batch of this many requests stays in the processor's second-level cache.
inline constexpr std::size_t batch_size = 2048;

class RequestSource {
 public:
  virtual ~RequestSource() = default;

  /// The next requests in time order, valid until the next call. Empty means the end.
  virtual std::span<const sim::Request> next_batch() = 0;

  /// The next keys that are resident at time zero, if the source carries a dump. Read them before any request.
  virtual std::span<const sim::StoredKey> next_stored_keys() { return {}; }

  /// By Request::family. A trace finds its families as it goes, so ask at the end.
  [[nodiscard]] virtual std::vector<std::string> family_names() const = 0;

  /// The Unix time of time zero, known once the source is open.
  [[nodiscard]] virtual Duration unix_time_at_zero() const { return {}; }

  /// The share read so far, if the source knows its length.
  [[nodiscard]] virtual std::optional<double> progress() const { return std::nullopt; }

  /// What the source assumed, guessed or left out, as sentences for the report. Ask at the end.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
};

}  // namespace evictsim::workloads
