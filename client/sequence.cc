#include "gammad/sequence.h"

#include "absl/strings/str_cat.h"
#include "client/lone.h"
#include "client/resolve.h"
#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<double> Sequence::At(uint64_t index, const Gamma& gamma) const {
  double x = 0;
  if (NamedSample(gamma).At({seed_, stream_, index}, x)) return x;
  return At(index, Rng::Named(gamma), gamma.log);
}

absl::StatusOr<double> Sequence::At(uint64_t index,
                                    const Distribution& distribution,
                                    bool log) const {
  return Rng({seed_, stream_, index}).Next(distribution, log);
}

absl::Status Sequence::Fill(const Distribution& distribution,
                            std::span<const uint64_t> indices,
                            const Output& out,
                            const FillOptions& options) const {
  StridedWork strided;
  GAMMAD_RETURN_IF_ERROR(
      ResolveInProcess(distribution, {seed_, stream_}, out, options, strided));
  if (indices.size() != strided.work.count) {
    return absl::InvalidArgumentError(
        absl::StrCat("there are ", indices.size(), " indices, but out holds ",
                     strided.work.count, " samples"));
  }
  strided.indices = indices.data();
  strided.is_addressed = true;
  return FillOnQueue(std::move(strided), out.data, options);
}

}  // namespace gammad
