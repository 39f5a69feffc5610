#include "workloads/traces/read_ahead.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

namespace evictsim::workloads {

class ReadAhead::Ring {
 public:
  Ring(std::function<bool(std::size_t)> load, std::function<void(std::size_t)> parse)
      : load_{std::move(load)}, parse_{std::move(parse)} {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  ~Ring() {
    std::unique_lock lock{mutex_};
    ended_ = true;
    lock.unlock();
    tasks_.wait();
  }

  std::optional<std::size_t> next() {
    std::unique_lock lock{mutex_};
    released_ = taken_;
    // A tiny file is over before a thread could start, and waking one for each slot costs more than it saves.
    if (taken_ >= 2 && !ended_ && started_ - released_ <= size_ / 4)
      for (; helpers_ < max_helpers_; ++helpers_) tasks_.run([this] { help(); });
    const std::size_t index = taken_ % size_;
    Slot& slot = slots_[index];
    while (!slot.is_ready) {
      if (ended_ && started_ == taken_) return std::nullopt;
      if (!prepare_one(lock)) changed_.wait(lock);
    }
    ++taken_;
    const Slot result = std::exchange(slot, {});
    if (result.error) std::rethrow_exception(result.error);
    return result.is_loaded ? std::optional{index} : std::nullopt;
  }

 private:
  struct Slot {
    bool is_ready = false;
    bool is_loaded = false;
    std::exception_ptr error;
  };

  void help() {
    std::unique_lock lock{mutex_};
    do {
      changed_.wait(lock, [this] { return !loading_; });
    } while (prepare_one(lock));
    --helpers_;
  }

  bool prepare_one(std::unique_lock<std::mutex>& lock) {
    if (loading_ || ended_ || started_ - released_ == size_) return false;
    const std::size_t index = started_++ % size_;
    Slot slot{.is_ready = true};
    const auto unlocked = [&](const auto& work) {
      lock.unlock();
      try {
        work();
      } catch (...) {
        slot.error = std::current_exception();
      }
      lock.lock();
    };
    loading_ = true;
    unlocked([&] { slot.is_loaded = load_(index); });
    loading_ = false;
    ended_ = ended_ || !slot.is_loaded;
    if (slot.is_loaded && parse_) {
      changed_.notify_all();
      unlocked([&] { parse_(index); });
    }
    slots_[index] = slot;
    changed_.notify_all();
    return true;
  }

  std::function<bool(std::size_t)> load_;
  std::function<void(std::size_t)> parse_;
  const std::size_t max_helpers_ =
      std::min({tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism),
                static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()), max_slots / 4}) -
      1;
  const std::size_t size_ = max_helpers_ == 0 ? 1 : max_slots;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<Slot, max_slots> slots_;
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  std::size_t released_ = 0;
  std::size_t helpers_ = 0;
  bool loading_ = false;
  bool ended_ = false;
  tbb::task_group_context context_{tbb::task_group_context::isolated};  // It outlives the caller's parallel loops.
  tbb::task_group tasks_{context_};
};

ReadAhead::ReadAhead(std::function<bool(std::size_t)> load, std::function<void(std::size_t)> parse)
    : ring_{std::make_unique<Ring>(std::move(load), std::move(parse))} {}
ReadAhead::~ReadAhead() = default;

std::optional<std::size_t> ReadAhead::next() { return ring_->next(); }

}  // namespace evictsim::workloads
