#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <utility>

namespace evictsim::cli {
namespace {

class ProgressLine {
 public:
  explicit ProgressLine(std::string label) : label_{std::move(label)} {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
  }

  void show(std::optional<double> share) {
    const auto now = Clock::now();
    // A study goes through several rounds.
    if (share < std::exchange(last_share_, share).value_or(0) - 0.5 && share) start_ = now;
    if (now < next_update_) return;
    next_update_ = now + 200ms;
    is_shown_ = true;
    const double elapsed = to_seconds(now - start_);
    if (share > 0.0)
      fmt::print(stderr, "\r{} {:.0f}%, {:.0f} s left\033[K", label_, 100 * *share, elapsed * (1 - *share) / *share);
    else
      fmt::print(stderr, "\r{}, {:.0f} s so far\033[K", label_, elapsed);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_update_ = start_ + 500ms;
  std::optional<double> last_share_;
  bool is_shown_ = false;
};

}  // namespace

scenarios::Progress progress_line(std::string label) {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [line = std::make_shared<ProgressLine>(std::move(label))](std::optional<double> share) { line->show(share); };
}

}  // namespace evictsim::cli
