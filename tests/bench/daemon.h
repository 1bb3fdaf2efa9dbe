#ifndef GAMMAD_TESTS_BENCH_DAEMON_H_
#define GAMMAD_TESTS_BENCH_DAEMON_H_

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/client.h"
#include "tests/bench/child.h"

namespace gammad::bench {

// A server beside this program, on a private socket, for as long as this lives.
class Daemon {
 public:
  static absl::StatusOr<std::shared_ptr<Daemon>> Start(
      const std::string& program, std::vector<std::string> flags = {},
      std::vector<std::string> variables = {});
  ~Daemon();

  const Client& client() const { return *client_; }
  const std::filesystem::path& folder() const { return folder_; }
  std::string address() const {
    return "unix:" + (folder_ / "socket").string();
  }

  // The most memory that it has had resident, as the kernel prints it.
  std::string PeakMemory() const;

 private:
  std::filesystem::path folder_;
  std::unique_ptr<Child> process_;
  absl::StatusOr<Client> client_;
};

}  // namespace gammad::bench

#endif  // GAMMAD_TESTS_BENCH_DAEMON_H_
