#include "workloads/traces/input_file.hpp"

#include <archive.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t input_block_bytes = 64 << 10;
constexpr int pipe_poll_ms = 100;

std::atomic<bool> piped_input_ended = false;

std::mutex opened_files_lock;
std::set<std::pair<dev_t, ino_t>> opened_files;

/// The bytes as they are stored.
class StoredBytes {
 public:
  explicit StoredBytes(const std::string& path)
      : descriptor_{path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)} {
    if (descriptor_ < 0) throw InputError{path, "cannot be opened: " + std::generic_category().message(errno)};
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return;
    size_ = status.st_size;
    const std::scoped_lock lock{opened_files_lock};
    opened_files.emplace(status.st_dev, status.st_ino);
  }
  StoredBytes(const StoredBytes&) = delete;
  StoredBytes& operator=(const StoredBytes&) = delete;
  ~StoredBytes() { close(descriptor_); }

  /// libarchive's read callback.
  static la_ssize_t next_block(archive* reader, void* self, const void** block) {
    auto& bytes = *static_cast<StoredBytes*>(self);
    if (!bytes.size_ && !bytes.wait_for_pipe()) return 0;
    const ssize_t count = ::read(bytes.descriptor_, bytes.block_.data(), bytes.block_.size());
    if (count < 0) archive_set_error(reader, errno, "%s", std::generic_category().message(errno).c_str());
    bytes.position_ += count;
    *block = bytes.block_.data();
    return count;
  }

  [[nodiscard]] std::optional<double> progress() const {
    if (!size_ || *size_ == 0) return std::nullopt;
    return static_cast<double>(position_) / static_cast<double>(*size_);
  }

  void abandon() { abandoned_ = true; }

 private:
  bool wait_for_pipe() {
    pollfd pipe{.fd = descriptor_, .events = POLLIN};
    while (!abandoned_ && !piped_input_ended)
      if (poll(&pipe, 1, pipe_poll_ms) > 0) return true;
    return !abandoned_ && last_reads_-- > 0 && poll(&pipe, 1, 0) > 0;
  }

  int descriptor_;
  std::optional<std::int64_t> size_;
  std::atomic<std::int64_t> position_ = 0;
  std::atomic<bool> abandoned_ = false;
  int last_reads_ = 16;  ///< Enough to empty the pipe, and no more, as its writer may go on.
  std::string block_ = std::string(input_block_bytes, '\0');
};

}  // namespace

class InputFile::Stream {
 public:
  Stream(std::string shown_name, const std::string* path, std::string content)
      : name{std::move(shown_name)}, content_{std::move(content)} {
    // Not every filter: some start other programs, or take a binary trace for their own format.
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
          archive_read_support_filter_bzip2, archive_read_support_filter_lz4, archive_read_support_format_raw,
          archive_read_support_format_empty})
      support(reader_.get());
    check(path != nullptr
              ? archive_read_open(reader_.get(), &stored.emplace(*path), nullptr, StoredBytes::next_block, nullptr)
              : archive_read_open_memory(reader_.get(), content_.data(), content_.size()));
    archive_entry* entry = nullptr;
    ended_ = check(archive_read_next_header(reader_.get(), &entry)) == ARCHIVE_EOF;
  }

  /// Replaces `ready`, which must be empty. False at the end.
  bool advance() {
    ready = std::exchange(after_ready_, {});
    while (ready.empty() && !ended_) {
      const void* block = nullptr;
      std::size_t size = 0;
      la_int64_t offset = 0;
      ended_ = check(archive_read_data_block(reader_.get(), &block, &size, &offset)) == ARCHIVE_EOF;
      if (!ended_) ready = decoded({static_cast<const char*>(block), size});
    }
    return !ready.empty();
  }

  /// Makes `ready` longer, by copying from the blocks that follow.
  void extend(std::size_t count) {
    std::string joined{std::exchange(ready, {})};
    while (joined.size() < count && advance()) {
      const std::size_t wanted = std::min(ready.size(), count - joined.size());
      joined += ready.substr(0, wanted);
      after_ready_ = ready.substr(wanted);
    }
    ready = joined_ = std::move(joined);
  }

  void decode_utf16() {
    const std::string rest = std::string{ready} + std::string{std::exchange(after_ready_, {})};
    utf16_.reset(iconv_open("UTF-8", "UTF-16"));
    ready = decoded(rest);
  }

  std::string name;
  std::optional<StoredBytes> stored;
  std::string_view ready;

 private:
  int check(int status) const {
    if (status >= ARCHIVE_OK) return status;
    const char* cause = archive_error_string(reader_.get());
    throw InputError{name, fmt::format("cannot be read: {}", cause != nullptr ? cause : "it is damaged or truncated")};
  }

  std::string_view decoded(std::string_view block) {
    if (!utf16_) return block;
    undecoded_ += block;
    decoded_.resize(undecoded_.size() * 2);
    char* from = undecoded_.data();
    char* to = decoded_.data();
    std::size_t left = undecoded_.size();
    std::size_t room = decoded_.size();
    if (iconv(utf16_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ)
      throw InputError{name, "starts as UTF-16 text, but is not; save it as UTF-8"};
    undecoded_.erase(0, undecoded_.size() - left);
    return {decoded_.data(), to};
  }

  std::string content_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  bool ended_ = false;
  std::string_view after_ready_;
  std::string joined_;
  std::unique_ptr<void, int (*)(iconv_t)> utf16_{nullptr, iconv_close};
  std::string undecoded_;
  std::string decoded_;
};

InputFile::InputFile(const std::string& path)
    : stream_{std::make_unique<Stream>(path == "-" ? "standard input" : path, &path, "")} {}
InputFile::InputFile(std::string name, std::string content)
    : stream_{std::make_unique<Stream>(std::move(name), nullptr, std::move(content))} {}
InputFile::InputFile(InputFile&& other) noexcept = default;
InputFile& InputFile::operator=(InputFile&& other) noexcept = default;
InputFile::~InputFile() = default;

const std::string& InputFile::name() const { return stream_->name; }

std::string_view InputFile::peek(std::size_t count) {
  if (stream_->ready.empty()) stream_->advance();
  if (stream_->ready.size() < count) stream_->extend(count);
  return stream_->ready;
}

std::uint64_t InputFile::skip(std::uint64_t count) {
  std::uint64_t done = 0;
  while (done < count && (!stream_->ready.empty() || stream_->advance())) {
    const std::size_t step = std::min(count - done, stream_->ready.size());
    stream_->ready.remove_prefix(step);
    done += step;
  }
  return done;
}

std::size_t InputFile::read(std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size() && !peek(1).empty()) done += skip(stream_->ready.copy(&into[done], into.size() - done));
  return done;
}

std::string InputFile::read_all(std::size_t limit) {
  std::string all;
  for (std::string_view block = peek(1); !block.empty(); block = peek(1)) {
    if (all.size() + block.size() > limit)
      throw InputError{name(), fmt::format("is larger than the limit of {} bytes for such a file", limit)};
    all += block;
    skip(block.size());
  }
  return all;
}

void InputFile::decode_text() {
  const std::string_view start = peek(3);
  if (start.starts_with("\xEF\xBB\xBF")) skip(3);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) stream_->decode_utf16();
}

std::optional<double> InputFile::progress() const {
  return stream_->stored ? stream_->stored->progress() : std::nullopt;
}

void InputFile::abandon() {
  if (stream_->stored) stream_->stored->abandon();
}

bool was_opened_as_input(const std::string& path) {
  struct stat status{};
  const std::scoped_lock lock{opened_files_lock};
  return stat(path.c_str(), &status) == 0 && opened_files.contains({status.st_dev, status.st_ino});
}

void end_piped_input() { piped_input_ended = true; }
bool was_piped_input_ended() { return piped_input_ended; }

}  // namespace evictsim::workloads
