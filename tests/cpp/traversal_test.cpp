// A pass must equal its stages run one after another over the whole grid, however it is cut up.
#include "backend/traversal.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace multirung {
namespace {

/// Mixes each cell of one colour with its six neighbours, in small whole numbers, so that any wrong order shows.
template <class At>
float mixed(const Triple& cell, int stage, const At& at) {
  float sum = at(cell, 0, 0) + static_cast<float>(stage);
  for (int axis = 0; axis < 3; ++axis) sum += (axis + 2.0F) * at(cell, axis, -1) + (axis + 5.0F) * at(cell, axis, 1);
  return static_cast<float>(static_cast<int>(sum) % 1009);
}

bool has_colour(const Triple& cell, int stage) { return (cell[0] + cell[1] + cell[2] + stage) % 2 == 0; }

std::vector<float> stage_by_stage(const Layout& layout, int stages) {
  const Triple& n = layout.n;
  const auto index = [&](const Triple& cell) { return (cell[0] * n[1] + cell[1]) * n[2] + cell[2]; };
  std::vector<float> field(layout.cells());
  for (int stage = 0; stage < stages; ++stage) {
    const std::vector<float> old = field;
    const auto at = [&](const Triple& cell, int axis, Index step) {
      const Triple next = neighbour_of(cell, axis, step, n);
      return layout.periodic[axis] || next[axis] == cell[axis] + step ? old[index(next)] : 0;
    };
    for_each_cell(n, [&](const Triple& cell) {
      if (has_colour(cell, stage)) field[index(cell)] = mixed(cell, stage, at);
    });
  }
  return field;
}

std::vector<float> as_one_pass(const Layout& layout, int stages, int threads) {
  const Buffer<float> field(layout.size);
  const auto at = [&](const Triple& cell, int axis, Index step) {
    return step != 0 && axis == 1 && layout.flat() ? 0 : field[layout.site(with(cell, axis, cell[axis] + step)).at];
  };
  const Sums visited = Traversal(Partition(layout.n).wrapped(layout.periodic), Team(threads))
                           .run({stages, field.data()}, [&](const Tile& tile) {
                             for (Index j = tile.first; j < tile.last; ++j) {
                               for (Triple cell{tile.k, j, 0}; cell[2] < layout.n[2]; ++cell[2]) {
                                 if (has_colour(cell, tile.stage))
                                   field[layout.site(cell).at] = mixed(cell, tile.stage, at);
                               }
                             }
                             return Sums{static_cast<double>(tile.last - tile.first)};
                           });
  EXPECT_EQ(visited[0], stages * layout.n[0] * layout.n[1]);
  std::vector<float> in_order;
  for_each_cell(layout.n, [&](const Triple& cell) { in_order.push_back(field[layout.site(cell).at]); });
  return in_order;
}

TEST(Layout, GivesEachCellAndGhostAPlaceOfItsOwn) {
  std::mt19937 random(2);
  const auto up_to = [&](Index most) { return 1 + static_cast<Index>(random() % most); };
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    const Layout layout({up_to(5), up_to(5), up_to(70)}, {false, false, up_to(2) == 1});
    std::map<Index, Triple> cell_at;
    const auto claim = [&](Index at, const Triple& cell) {
      EXPECT_EQ(at, layout.site(cell).at);
      EXPECT_TRUE(at >= 0 && at < layout.size);
      // Ghosts that hold 0 may share a place.
      const Triple& owner = cell_at.try_emplace(at, cell).first->second;
      const auto is_zero = [&](const Triple& one) {
        return !layout.periodic[2] && (one[2] < 0 || one[2] == layout.n[2]);
      };
      EXPECT_TRUE(owner == cell || (is_zero(owner) && is_zero(cell)));
    };
    for_each_cell(layout.n, [&](const Triple& cell) {
      const Site site = layout.site(cell);
      EXPECT_EQ(site.at % vector_width, cell[2] / 2 % vector_width);
      claim(site.at, cell);
      for (int axis = 0; axis < 3; axis += layout.flat() ? 2 : 1) {
        claim(layout.before(site, axis), with(cell, axis, cell[axis] - 1));
        claim(layout.after(site, axis), with(cell, axis, cell[axis] + 1));
      }
    });
  }
}

TEST(Traversal, APassEqualsItsStagesInTurn) {
  std::mt19937 random(1);
  const auto up_to = [&](Index most) { return 1 + static_cast<Index>(random() % most); };
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const Triple extents{up_to(trial % 4 == 0 ? 6 : 50), trial % 3 == 0 ? 1 : up_to(200),
                         up_to(trial % 3 == 0 ? 2000 : 34)};
    const Layout layout(extents, {up_to(2) == 1, up_to(3) == 1, up_to(2) == 1});
    const auto stages = static_cast<int>(up_to(7));
    EXPECT_EQ(as_one_pass(layout, stages, static_cast<int>(up_to(5))), stage_by_stage(layout, stages));
  }
}

}  // namespace
}  // namespace multirung
