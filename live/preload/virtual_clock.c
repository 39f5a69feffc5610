// Preloaded into a real server, this gives its main thread a clock that two things move: the thread's own CPU time, and
// idle time, which passes at once when the driver allows it. Timers fire and budgets bind as they would on a machine of
// the server's own, however busy this one is. Other threads keep the real clock, as the kernel times their waits.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): the C library's own switch for RTLD_NEXT.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "live/preload/shared_clock.h"

constexpr int64_t microsecond = 1'000;
constexpr int64_t millisecond = 1'000'000;
constexpr int64_t second = 1'000'000'000;

// Null on every thread but the main one.
[[gnu::tls_model("initial-exec")]] static thread_local volatile struct SharedClock* shared;
static int64_t last_reading, cpu_at_mark, work_at_mark;

// The allocator reads the clock before attach() has run, and dlsym() allocates.
static int ask_kernel(clockid_t clock, struct timespec* time) { return (int)syscall(SYS_clock_gettime, clock, time); }
static int (*real_clock)(clockid_t, struct timespec*) = ask_kernel;

static int64_t read_real(clockid_t clock) {
  struct timespec time;
  real_clock(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

static void mark() {
  cpu_at_mark = read_real(CLOCK_THREAD_CPUTIME_ID);
  work_at_mark = shared->work;
  last_reading = read_real(CLOCK_MONOTONIC);
}

// Reading CPU time is a system call, which would be most of a command's cost. A short gap cannot hide another process's
// turn on the processor, so only a long one needs it.
static int64_t read_virtual() {
  const int64_t reading = read_real(CLOCK_MONOTONIC);
  int64_t spent = reading - last_reading;
  last_reading = reading;
  if (spent > 20 * microsecond) {
    const int64_t cpu = read_real(CLOCK_THREAD_CPUTIME_ID);
    const int64_t uncounted = (cpu - cpu_at_mark) - (shared->work - work_at_mark);
    if (uncounted < spent) spent = uncounted > 0 ? uncounted : 0;
    cpu_at_mark = cpu;
    work_at_mark = shared->work + spent;
  }
  shared->work += spent;
  if (!shared->frozen) shared->now += spent;
  return shared->now;
}

[[gnu::constructor]] static void attach() {
  *(void**)&real_clock = dlsym(RTLD_NEXT, "clock_gettime");
  const char* descriptor = getenv(SHARED_CLOCK_VARIABLE);
  if (descriptor == nullptr) return;
  void* page =
      mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, (int)strtol(descriptor, nullptr, 10), 0);
  if (page == MAP_FAILED) return;
  shared = page;
  mark();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (shared == nullptr || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)) return real_clock(clock, time);
  const int64_t now = read_virtual();
  *time = (struct timespec){now / second, now % second};
  return 0;
}

int gettimeofday(struct timeval* restrict time, [[maybe_unused]] void* restrict zone) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *time = (struct timeval){now.tv_sec, now.tv_nsec / microsecond};
  return 0;
}

time_t time(time_t* seconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (seconds != nullptr) *seconds = now.tv_sec;
  return now.tv_sec;
}

int epoll_wait(int poller, struct epoll_event* events, int capacity, int timeout_ms) {
  if (shared == nullptr) return epoll_pwait(poller, events, capacity, timeout_ms, nullptr);
  static int64_t work_at_last_wait;
  read_virtual();
  const int64_t turn = shared->work - work_at_last_wait;
  if (!shared->frozen && turn > shared->longest_turn) shared->longest_turn = turn;
  work_at_last_wait = shared->work;
  shared->attached = true;

  int ready = 0;
  if (shared->now >= shared->idle_until) {
    // With no timeout the server has work in hand, such as loading, that must go on even if no request comes.
    ready = epoll_pwait(poller, events, capacity, timeout_ms == 0 ? 5 : -1, nullptr);
    mark();
  }
  // Any ready request is from the future: the kernel will report it again once the timers before it have fired.
  const int64_t idle = shared->idle_until - shared->now;
  if (idle <= 0) return ready;
  const int64_t until_timer = timeout_ms == 0 ? microsecond : timeout_ms * millisecond;
  const bool timer_is_first = timeout_ms >= 0 && until_timer < idle;
  shared->now += timer_is_first ? until_timer : idle;
  return timer_is_first ? 0 : ready;
}

pid_t fork() {
  pid_t (*real_fork)() = nullptr;
  *(void**)&real_fork = dlsym(RTLD_NEXT, "fork");
  if (shared == nullptr) return real_fork();
  static struct SharedClock at_fork;
  at_fork = *shared;
  const pid_t child = real_fork();
  if (child != 0) {
    if (at_fork.holds_child) shared->child = child;
    return child;
  }
  while (at_fork.holds_child) pause();
  shared = &at_fork;  // The child's work is not the server's.
  mark();
  return 0;
}

// A server that finds a steady time-stamp counter in /proc/cpuinfo reads that and never asks the C library.
static FILE* open_unless_cpuinfo(const char* function, const char* path, const char* mode) {
  FILE* (*real_open)(const char*, const char*) = nullptr;
  *(void**)&real_open = dlsym(RTLD_NEXT, function);
  return real_open(strcmp(path, "/proc/cpuinfo") == 0 ? "/dev/null" : path, mode);
}

FILE* fopen(const char* path, const char* mode) { return open_unless_cpuinfo("fopen", path, mode); }
FILE* fopen64(const char* path, const char* mode) { return open_unless_cpuinfo("fopen64", path, mode); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
