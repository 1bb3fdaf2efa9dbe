#include "kernels/fingerprint.h"

#include <array>
#include <span>
#include <vector>

#include "kernels/cpu/kernel.h"
#include "kernels/gamma_spec.h"
#include "kernels/known_answers.h"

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

uint64_t GammaFingerprint() {
  static const uint64_t kFingerprint = [] {
    std::vector<uint64_t> digests;
    for (const Spec& spec :
         {Spec{.shape = 0.3}, Spec{.shape = 1.1644, .log = true},
          Spec{.shape = 1e6, .scale = 0.1}, Spec{.dtype = Dtype::kBf16}}) {
      const KernelJob job = SliceOf(GammaJob(spec), 0, 4 * kBlockSize);
      std::vector<std::byte> samples(BytesOf(job));
      cpu::Fill(job, samples.data());
      const Summary summary = cpu::Reduce(job);
      digests.push_back(Digest(samples));
      digests.push_back(Digest(std::as_bytes(std::span(&summary, 1))));
    }
    return Digest(std::as_bytes(std::span(digests)));
  }();
  return kFingerprint;
}

}  // namespace gammad
