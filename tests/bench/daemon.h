#ifndef GAMMAD_TESTS_BENCH_DAEMON_H_
#define GAMMAD_TESTS_BENCH_DAEMON_H_

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace gammad::bench {

// The gammad beside this program, on a private socket, for as long as this
// lives.
class Daemon {
 public:
  static absl::StatusOr<std::shared_ptr<Daemon>> Start(
      std::vector<std::string> flags);
  ~Daemon();

  const Client& client() const { return *client_; }
  std::string address() const {
    return "unix:" + (folder_ / "socket").string();
  }

  // The most memory that it has had resident, as the kernel prints it.
  std::string PeakMemory() const;

 private:
  std::filesystem::path folder_;
  pid_t pid_ = 0;
  absl::StatusOr<Client> client_;
};

}  // namespace gammad::bench

#endif  // GAMMAD_TESTS_BENCH_DAEMON_H_
