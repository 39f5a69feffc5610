#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

namespace evictsim::workloads {

/// Prepares a ring of slots ahead of the thread that consumes them, on whatever threads TBB can spare. The consumer
/// joins in rather than wait. A TBB pipeline would not do: it pushes, and a RequestSource is pulled.
class ReadAhead {
 public:
  static constexpr std::size_t max_slots = 16;

  /// `load` runs for one slot at a time, in order, and returns false at the end; `parse` then runs for many at once.
  ReadAhead(std::function<bool(std::size_t slot)> load, std::function<void(std::size_t slot)> parse);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// The next slot, which is the caller's until the next call. Rethrows what preparing it threw.
  [[nodiscard]] std::optional<std::size_t> next();

 private:
  class Ring;
  std::unique_ptr<Ring> ring_;
};

}  // namespace evictsim::workloads
