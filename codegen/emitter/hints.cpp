#include "codegen/emitter/hints.h"

#include <algorithm>

namespace xetal::codegen {
namespace {

constexpr int64_t min_long_run = 12;
constexpr int64_t min_aligned_run = 384;
constexpr size_t max_runs = 6;
constexpr size_t max_cuts = 32;

}  // namespace

bool LoopHints::split(int64_t stride) {
  if (std::ranges::count(strides, stride) > 0) return true;
  const auto nests = [&](int64_t other) { return other % stride == 0 || stride % other == 0; };
  if (stride < min_stride || !std::ranges::all_of(strides, nests)) return false;
  strides.insert(std::ranges::upper_bound(strides, stride), stride);
  cuts.clear();
  changed = strides_changed = true;
  return true;
}

void LoopHints::cut(int64_t position) {
  if (!takes_cuts || strides_changed || cuts.size() == max_cuts || std::ranges::binary_search(cuts, position))
    return;
  cuts.insert(std::ranges::upper_bound(cuts, position), position);
  changed = true;
}

std::vector<Run> runs_of(const LoopHints& hints, int64_t extent) {
  std::vector<Run> runs;
  int64_t begin = 0;
  for (size_t i = 0; i <= hints.cuts.size(); ++i) {
    const int64_t end = i < hints.cuts.size() ? hints.cuts[i] : extent;
    const bool is_long = end - begin >= min_long_run;
    if (!is_long && !runs.empty() && !runs.back().is_long) {
      runs.back().end = end;
    } else {
      runs.push_back({begin, end, is_long});
    }
    begin = end;
  }
  // A border is widened until the vectors after it are aligned.
  for (size_t i = 1; i < runs.size(); ++i) {
    if (runs[i - 1].is_long || runs[i].end - runs[i].begin < min_aligned_run) continue;
    runs[i - 1].end = runs[i].begin =
        (runs[i].begin + hints.alignment - 1) / hints.alignment * hints.alignment;
  }
  if (runs.size() == 1 || runs.size() > max_runs) return {{0, extent, true}};
  return runs;
}

}  // namespace xetal::codegen
