#include "client/daemons/connect.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "absl/strings/match.h"
#include "client/daemons/retry.h"
#include "common/descriptor_socket.h"

namespace gammad {
namespace {

// For when nothing tells a restart from a daemon that is gone for good. It is
// longer than the pauses of systemd and of gammad-run.
constexpr absl::Duration kRestartTime = absl::Seconds(15);

// A daemon serves its descriptor socket from before its self-test until it
// exits.
bool DaemonIsAlive(const Address& address) {
  const std::optional<std::string> path = address.DescriptorPath();
  if (!path) return false;
  const absl::StatusOr<Descriptor> socket = ConnectForDescriptors(*path);
  if (!socket.ok()) return false;
  pollfd greeting = {socket->get(), POLLIN, 0};
  return poll(&greeting, 1, 1000) == 1;
}

// As against a daemon that is there, and disagrees about TLS. gRPC gives both
// the same code.
bool NothingAnswers(const absl::Status& failure) {
  for (const int error : {ECONNREFUSED, EHOSTUNREACH}) {
    if (absl::StrContains(failure.message(),
                          std::generic_category().message(error)))
      return true;
  }
  return failure.message() == kNoReply;
}

// How long it is worth waiting after this failure, if no daemon shows itself.
absl::Duration Patience(const Daemons& daemons, const absl::Status& failure) {
  // A caller who asks for more than the default gets all of it.
  const absl::Duration limit = daemons.options().retry_for;
  const absl::Duration restart =
      limit > ClientOptions().retry_for ? limit : kRestartTime;
  absl::Duration patience;
  for (const Address& address : daemons.addresses()) {
    if (address.is_unix()) {
      if (access(address.LockPath().c_str(), F_OK) == 0) return restart;
    } else if (NothingAnswers(failure) || daemons.dns().failing_for_now()) {
      return restart;
    } else {
      // A daemon that is just dying also closes the connection.
      patience = absl::Milliseconds(100);
    }
  }
  return patience;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Daemons>> ConnectToDaemons(
    const ClientOptions& options,
    const std::shared_ptr<Cancellation>& cancellation) {
  Retry retry(options, cancellation);
  absl::Duration patience;
  for (Stopwatch unseen;;) {
    // Anew each time: an idle channel of gRPC 1.51 takes seconds to reconnect.
    GAMMAD_ASSIGN_OR_RETURN(const auto daemons, Daemons::Open(options));
    // Its small draws will work, and any other call will say why it cannot.
    if (!CheckNotForked().ok()) return daemons;
    const absl::Status greeted = daemons->Greet(cancellation).status();
    if (greeted.ok() || daemons->FallBack(greeted)) return daemons;
    if (!absl::IsUnavailable(greeted)) return daemons->Explain(greeted);

    if (std::ranges::any_of(daemons->addresses(), DaemonIsAlive)) unseen = {};
    patience = std::max(patience, Patience(*daemons, greeted));
    if (unseen.Elapsed() < patience && retry.Pause(greeted).ok()) continue;
    GAMMAD_RETURN_IF_ERROR(retry.CheckCancelled());
    return daemons->Explain(greeted);
  }
}

}  // namespace gammad
