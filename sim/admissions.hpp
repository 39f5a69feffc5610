#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::sim {

/// How writes of absent keys have fared since a server first refused one, by time and size. A small value fits where
/// a large one does not, so this is the chance that any other key had of getting in.
class Admissions {
 public:
  enum class SizeClass : std::uint8_t {};
  /// There are four to each doubling, as the allocator has.
  [[nodiscard]] static SizeClass size_class_of(const ValueShape& value);

  [[nodiscard]] bool has_begun() const { return first_refusal_ != never; }
  void note(Instant at, const Request& write, bool is_admitted);
  /// An expiry cycle, which runs every `period`, has made room. It lasts until the next refusal.
  void note_sweep(Duration period) { sweep_period_ = period, is_swept_ = true; }
  void add(const Admissions& other);

  /// The chance that a key is still out after `writes`, the first at `from` and the last before `to`. Where that
  /// stretch had few writes of the size, it is widened, and then takes in other sizes. No value if none was noted at
  /// all.
  [[nodiscard]] std::optional<double> chance_all_refused(std::uint32_t writes, SizeClass size, Instant from,
                                                         Instant to) const;

 private:
  static constexpr std::size_t size_classes = 64;
  static constexpr std::size_t most_slices = 128;

  struct Count {
    std::int64_t admitted = 0;
    std::int64_t refused = 0;
    std::int64_t after_sweep = 0;  ///< Of those admitted.

    void add(const Count& other) {
      admitted += other.admitted;
      refused += other.refused;
      after_sweep += other.after_sweep;
    }
    [[nodiscard]] std::int64_t tried() const { return admitted + refused; }
  };
  using Slice = std::array<Count, size_classes>;

  [[nodiscard]] std::size_t slice_of(Instant time) const { return (time - time_zero) / slice_length_; }
  /// Adds those of `other` to its own slices, which are at least as long.
  void add_slices(const Admissions& other);
  void lengthen_slices(Duration length);
  [[nodiscard]] Count count_around(std::size_t size, std::size_t first, std::size_t last) const;
  /// Needs a slice.
  [[nodiscard]] Count count_near(SizeClass size, Instant from, Instant to) const;

  Instant first_refusal_ = never;
  Duration sweep_period_{};
  bool is_swept_ = false;
  Duration slice_length_ = 1ms;
  std::vector<Slice> slices_;  // From time zero.
};

}  // namespace evictsim::sim
