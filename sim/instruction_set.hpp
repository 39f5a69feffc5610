#pragma once

#include <vector>

/// The program runs on any x86-64, but its hottest loops gain a third from AVX2 and BMI2. Each is therefore
/// compiled twice, with everything that it calls. They do only integer work and comparisons, so both give the same
/// results.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define EVICTSIM_HOT_LOOP [[gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define EVICTSIM_HOT_LOOP
#endif

namespace evictsim::sim {

/// Keeps the compiler from turning arithmetic on a coin toss back into a branch.
template <class Number>
Number unpredictable(Number number) {
  __asm__("" : "+r"(number));
  return number;
}

/// The opposite of std::erase_if, for a test that is as good as a coin toss: it takes no branch on it.
template <class Item>
void keep_if(std::vector<Item>& items, auto test) {
  auto kept = items.begin();
  for (const Item item : items) {
    *kept = item;
    kept += std::ptrdiff_t{test(item)};
  }
  items.erase(kept, items.end());
}

}  // namespace evictsim::sim
