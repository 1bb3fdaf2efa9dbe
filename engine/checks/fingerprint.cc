#include "engine/checks/fingerprint.h"

#include <array>
#include <span>
#include <vector>

#include "engine/checks/known_answers.h"
#include "engine/checks/model_check.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {

uint64_t Fingerprint(DistributionNumber distribution) {
  static const auto kFingerprints = [] {
    std::array<uint64_t, kTable.size()> fingerprints = {};
    for (DistributionNumber row = 0; row < kTable.size(); ++row) {
      std::vector<uint64_t> digests;
      for (const KnownAnswer& answer : KnownAnswers(row)) {
        digests.push_back(answer.digest);
        digests.push_back(Digest(std::as_bytes(std::span(&answer.summary, 1))));
      }
      fingerprints[row] = Digest(std::as_bytes(std::span(digests)));
    }
    return fingerprints;
  }();
  return kFingerprints.at(distribution);
}

uint64_t Fingerprint(const Work& work) {
  return work.model ? ModelFingerprint() : Fingerprint(work.distribution);
}

uint64_t GammaFingerprint() {
  static const uint64_t kFingerprint = [] {
    std::vector<uint64_t> digests;
    for (const Work& work :
         {Work{.operands = {{{0.3}, {1}}}},
          Work{.operands = {{{1.1644}, {1}}}, .log = true},
          Work{.operands = {{{1e6}, {0.1}}}},
          Work{.operands = {{{1}, {1}}}, .dtype = Dtype::kBf16}}) {
      const KernelJob job = SliceOf(JobFor(work), 0, 4 * kBlockSize);
      std::vector<std::byte> samples(BytesOf(job));
      cpu::Fill(job, samples.data());
      const MomentSums summary = cpu::Reduce(job);
      digests.push_back(Digest(samples));
      digests.push_back(Digest(std::as_bytes(std::span(&summary, 1))));
    }
    return Digest(std::as_bytes(std::span(digests)));
  }();
  return kFingerprint;
}

}  // namespace gammad
