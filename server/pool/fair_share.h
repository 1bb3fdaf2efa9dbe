#ifndef GAMMAD_SERVER_POOL_FAIR_SHARE_H_
#define GAMMAD_SERVER_POOL_FAIR_SHARE_H_

#include <algorithm>
#include <cstddef>

namespace gammad {

// Start-time fair queueing: whoever has had the least device time goes next,
// and nobody banks credit by staying away.
class FairClock {
 public:
  // Where an account that has been charged `service` stands.
  double Position(double service) const { return std::max(service, now_); }

  // The account's turn has come. What it really takes is added when known.
  void Serve(double& service, double estimate) {
    now_ = Position(service);
    service = now_ + estimate;
  }

  // Newcomers all start at the present, so serving only them would stop the
  // clock and starve the rest. It moves on by each one's time, shared among the
  // rivals.
  void ServedNewcomer(double seconds, size_t rivals) {
    now_ += seconds / static_cast<double>(rivals);
  }

 private:
  double now_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_FAIR_SHARE_H_
