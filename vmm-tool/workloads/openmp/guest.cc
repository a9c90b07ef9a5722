// SPDX-License-Identifier: GPL-2.0-or-later
// Heat spreading over a grid, on libgomp with its default wait policy. One
// operation is one sweep, at whose end the threads meet at a barrier.
#include <numeric>

#include "harness/crew.h"
#include "workloads/openmp/settings.h"

namespace pvslice::workloads::openmp {
namespace {

constexpr int kColumns = 256;
using Grid = std::vector<int32_t>;

// Each cell trades an eighth of its heat with each of four others. What one
// gives another gets, so the total changes only if a thread passes a barrier
// early. The first and last rows are neighbours.
void Sweep(const Grid& from, Grid& to, int threads) {
  const auto rows = static_cast<int>(from.size() / kColumns);
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int row = 0; row < rows; ++row) {
    const int32_t* above = &from[(row + rows - 1) % rows * kColumns];
    const int32_t* here = &from[row * kColumns];
    const int32_t* below = &from[(row + 1) % rows * kColumns];
    int32_t* out = &to[row * kColumns];
    int32_t left = here[kColumns - 1] >> 3;
    for (int x = 0; x < kColumns; ++x) {
      const int32_t share = here[x] >> 3;
      out[x] = here[x] - 4 * share + left +
               (here[(x + 1) & (kColumns - 1)] >> 3) + (above[x] >> 3) +
               (below[x] >> 3);
      left = share;
    }
  }
}

int64_t Heat(const Grid& grid) {
  return std::accumulate(grid.begin(), grid.end(), int64_t{0});
}

class HeatFlow : public Driver {
 public:
  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto settings, SettingsOf<GridSettings>(job));
    Grid grid(settings.threads * settings.rows * kColumns);
    std::iota(grid.begin(), grid.end(), 0);
    Grid next = grid;
    const int64_t heat = Heat(grid);
    // libgomp's threads end with the one that started them.
    ASSIGN_OR_RETURN(
        Measurement result,
        RunCrew(1, 1, settings.warmup, window, [&](Worker& worker) {
          return worker.Repeat("sweeping", [&] {
            Sweep(grid, next, settings.threads);
            grid.swap(next);
            return true;
          });
        }));
    if (Heat(grid) != heat) return Failed("the grid's heat has changed");
    result.by_thread.clear();
    return result;
  }
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<HeatFlow>(); }

}  // namespace pvslice::workloads::openmp
