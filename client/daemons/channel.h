#ifndef GAMMAD_CLIENT_DAEMONS_CHANNEL_H_
#define GAMMAD_CLIENT_DAEMONS_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "client/daemons/spare_rings.h"
#include "common/address.h"
#include "common/stopwatch.h"
#include "gammad/client.h"
#include "gammad/v1/sampler.grpc.pb.h"

namespace gammad {

// gRPC's channel to one daemon, and the credentials for it. Internal to the
// library. Thread-safe.
class Channel {
 public:
  // A call fails once its daemon has been silent for the sum of these.
  static constexpr absl::Duration kPingInterval = absl::Seconds(10);
  static constexpr absl::Duration kPingTimeout = absl::Seconds(20);

  // Checks the files that the options name. `name` is the host that the
  // daemon's certificate must have, where `address` is one of several behind
  // it.
  static absl::StatusOr<std::shared_ptr<const Channel>> Open(
      const Address& address, const std::string& name,
      const ClientOptions& options);

  ~Channel();

  const Address& address() const { return address_; }
  v1::Sampler::Stub& stub() const { return *stub_; }
  v1::Control::Stub& control() const { return *control_; }
  grpc::ChannelInterface& link() const { return *link_; }
  SpareRings& spare_rings() const { return *spare_rings_; }

  // With the job's label, and the token as its file had it at most a second
  // ago.
  void Authorize(grpc::ClientContext& context) const;

 private:
  Address address_;
  std::string token_file_;
  std::string job_;
  std::shared_ptr<grpc::ChannelInterface> link_;
  std::shared_ptr<SpareRings> spare_rings_ = std::make_shared<SpareRings>();
  std::unique_ptr<v1::Sampler::Stub> stub_;
  std::unique_ptr<v1::Control::Stub> control_;
  mutable absl::Mutex mutex_;
  mutable std::string token_ ABSL_GUARDED_BY(mutex_);
  mutable Stopwatch token_age_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_CHANNEL_H_
