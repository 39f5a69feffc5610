#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace evictsim::workloads {

/// The bytes of a file or of standard input, decompressed if they are gzip, zstd, xz, bzip2 or lz4.
/// Throws InputError for a file that cannot be read, and for a damaged or truncated compressed one.
class InputFile {
 public:
  /// "-" is standard input.
  explicit InputFile(const std::string& path);
  /// Reads `content` in place of a file.
  InputFile(std::string name, std::string content);
  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&& other) noexcept;
  ~InputFile();

  /// For messages.
  [[nodiscard]] const std::string& name() const;

  /// At least the next `count` bytes, or all that are left, without consuming them. Valid until the next call of
  /// anything but a skip within them.
  [[nodiscard]] std::string_view peek(std::size_t count);
  /// Returns how many bytes it passed: fewer than `count` only at the end.
  std::uint64_t skip(std::uint64_t count);
  /// Returns how many bytes it read: fewer than fit only at the end.
  std::size_t read(std::span<char> into);
  /// All that is left. Throws InputError if that is more than `limit` bytes.
  [[nodiscard]] std::string read_all(std::size_t limit);

  /// Before anything is consumed: drops a byte-order mark, and turns UTF-16 into UTF-8 from here on.
  void decode_text();

  /// The share read so far; unknown for a pipe. Safe to call while another thread reads.
  [[nodiscard]] std::optional<double> progress() const;
  /// Makes a read that waits for a pipe on another thread see the end of the file.
  void abandon();

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

/// Whether this process has read the file, under any name. Some inputs, such as a config's includes, are named only by
/// other inputs.
[[nodiscard]] bool was_opened_as_input(const std::string& path);

/// Makes every pipe end at what has been written to it so far. Safe to call in a signal handler.
void end_piped_input();
[[nodiscard]] bool was_piped_input_ended();

}  // namespace evictsim::workloads
