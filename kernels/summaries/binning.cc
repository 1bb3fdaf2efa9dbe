#include "kernels/summaries/binning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/float_mode.h"

namespace gammad {
namespace {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
// clang-format on

// Spreads the cells over the inner edges: the outer two are often 0 and
// infinity.
CellMap MapOf(std::span<const double> edges, bool logarithmic) {
  CellMap map = {0, 1, logarithmic ? 1U : 0U};
  if (edges.size() < 4) return map;
  const double low = CellKey(map, edges[1]);
  const double density =
      (kCellCount - 3) / (CellKey(map, edges[edges.size() - 2]) - low);
  if (std::isnormal(density) && std::isfinite(low - 1 / density)) {
    map.low = low - 1 / density;
    map.density = density;
  }
  return map;
}

std::vector<uint32_t> EdgesPerCell(std::span<const double> edges,
                                   const CellMap& map) {
  std::vector<uint32_t> counts(kCellCount);
  for (const double edge : edges) ++counts[CellOf(map, edge)];
  return counts;
}

}  // namespace

absl::Status ValidateEdges(std::span<const double> edges) {
  const cpu::DefaultFloatMode mode;
  if (edges.size() < 2 || edges.size() > kMaxBins + 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("edges has ", edges.size(), " entries; it must have 2 to ",
                     kMaxBins + 1));
  }
  for (size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] > edges[i - 1]) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("edges[", i - 1, "] is ", Shortest(edges[i - 1]),
                     " and edges[", i, "] is ", Shortest(edges[i]),
                     "; each edge must be above the one before"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Binning>> MakeBinning(
    std::span<const double> edges) {
  GAMMAD_RETURN_IF_ERROR(ValidateEdges(edges));
  const cpu::DefaultFloatMode mode;
  const auto binning = std::make_shared<Binning>();
  const auto crowding = [edges](const CellMap& map) {
    return std::ranges::max(EdgesPerCell(edges, map));
  };
  binning->map =
      std::ranges::min(MapOf(edges, false), MapOf(edges, true), {}, crowding);
  binning->first_step = std::bit_floor(crowding(binning->map));
  binning->edge_count = edges.size();
  const std::vector<uint32_t> counts = EdgesPerCell(edges, binning->map);
  for (uint32_t cell = 1; cell < kCellCount; ++cell) {
    binning->edges_before[cell] =
        binning->edges_before[cell - 1] + counts[cell - 1];
  }
  *std::ranges::copy(edges, binning->edges).out =
      std::numeric_limits<double>::quiet_NaN();
  return binning;
}

std::vector<uint32_t> PlacesOf(std::span<const double> values,
                               std::span<const double> edges) {
  std::vector<uint32_t> counts(edges.size() + 1);
  for (const double x : values)
    ++counts[std::ranges::upper_bound(edges, x) - edges.begin()];
  return counts;
}

}  // namespace gammad
