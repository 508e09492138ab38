// Two whole algorithms as lambdas. The manual shows them.
#include <cmath>
#include <random>

#include "fixtures.h"

namespace {

using Numbers = std::vector<double>;
using Block = View<double>;
using ConstBlock = View<const double>;

// Eliminates below the diagonal of a tall panel, and notes the row that each step swapped in.
int factor_panel(Block panel, View<int> pivots) {
  const int64_t rows = panel.shape()[0], width = panel.shape()[1];
  for (int c = 0; c < width; ++c) {
    int& best = pivots(c) = c;
    for (int r = c; r < rows; ++r)
      best = std::abs(panel(r, c)) > std::abs(panel(best, c)) ? r : best;
    if (panel(best, c) == 0) return 1;
    for (int j = 0; j < width; ++j) std::swap(panel(c, j), panel(best, j));
    for (int r = c + 1; r < rows; ++r) {
      panel(r, c) /= panel(c, c);
      for (int j = c + 1; j < width; ++j) panel(r, j) -= panel(r, c) * panel(c, j);
    }
  }
  return 0;
}

void swap_rows(View<const int> pivots, Block column) {
  for (int r = 0; r < pivots.size(); ++r) {
    for (int j = 0; j < column.shape()[1]; ++j) std::swap(column(r, j), column(pivots(r), j));
  }
}

void solve(ConstBlock lower, Block b) {
  for (int r = 0; r < b.shape()[0]; ++r) {
    for (int k = 0; k < r; ++k) {
      for (int j = 0; j < b.shape()[1]; ++j) b(r, j) -= lower(r, k) * b(k, j);
    }
  }
}

void subtract_product(ConstBlock a, ConstBlock b, Block c) {
  for (int r = 0; r < c.shape()[0]; ++r) {
    for (int k = 0; k < a.shape()[1]; ++k) {
      for (int j = 0; j < c.shape()[1]; ++j) c(r, j) -= a(r, k) * b(k, j);
    }
  }
}

void factor(const Worker& worker, Block matrix, View<int> all_pivots, int n, int size) {
  const auto box = [=](int i, int j, int rows) { return matrix.view({i, j}, {rows, size}); };
  worker.run([&](Orch& orch) {
    for (int k = 0; k < n; k += size) {
      const View<int> pivots = all_pivots.slice(0, k, k + size);
      orch.submit({.priority = 1}, factor_panel, inout(box(k, k, n - k)), out(pivots));
      for (int j = 0; j < n; j += size) {
        if (j != k) orch.submit(swap_rows, in(pivots), inout(box(k, j, n - k)));
        if (j > k) orch.submit(solve, in(box(k, k, size)), inout(box(k, j, size)));
        for (int i = k + size; j > k && i < n; i += size)
          orch.submit(subtract_product, in(box(i, k, size)), in(box(k, j, size)),
                      inout(box(i, j, size)));
      }
    }
  });
}

}  // namespace

TEST_CASE("a blocked LU with pivoting equals the unblocked one") {
  const int n = 24;
  Numbers blocked(n * n);
  std::mt19937 random(1);
  for (double& value : blocked) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  Numbers whole = blocked;
  std::vector<int> pivots(n);
  REQUIRE(factor_panel(view_of(whole, {n, n}), view_of(pivots)) == 0);
  factor(chip(3), view_of(blocked, {n, n}), view_of(pivots), n, 4);
  double worst = 0;
  for (int i = 0; i < n * n; ++i) worst = std::max(worst, std::abs(blocked[i] - whole[i]));
  CHECK(worst < 1e-12);
}

TEST_CASE("an orchestration loops until a task's result says stop") {
  Numbers root{1, 1, 1, 1};
  double change = 1;
  chip().run([&](Orch& orch) {
    const View<double> x = view_of(root), error = view_of(&change, {});
    for (; orch.wait(error), change > 1e-12;) {
      for (int i = 0; i < 4; ++i)
        orch.submit([i](View<double> y) { y(0) = (y(0) + (i + 1) / y(0)) / 2; },
                    inout(x.slice(0, i, i + 1)));
      orch.submit([](View<const double> y, View<double> e) { e() = std::abs(y(3) * y(3) - 4); },
                  in(x), out(error));
    }
  });
  CHECK(root[1] == Approx(std::sqrt(2.0)));
  CHECK(root[3] == Approx(2));
}
