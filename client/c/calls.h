// What the C API's source files share.
#ifndef GAMMAD_CLIENT_C_CALLS_H_
#define GAMMAD_CLIENT_C_CALLS_H_

#include <exception>
#include <map>
#include <new>
#include <optional>
#include <string>

#include "client/summaries/summaries.h"
#include "gammad/gammad.h"
#include "gammad/rng.h"
#include "gammad/sampler.h"

struct gammad_client {
  gammad::Client client;
};

struct gammad_request {
  // Only gamma's own setters can give both.
  struct Value {
    std::optional<double> scalar = std::nullopt;
    std::optional<gammad::Array> array = std::nullopt;
    bool flat = false;  // The array has an element for each sample.
  };

  // Empty means gamma, whose shape is then 1 unless it is given.
  std::optional<std::string> distribution;
  std::optional<std::string> model;  // Its text, in the distribution's place.
  std::string result;
  std::map<std::string, Value> parameters;
  uint32_t width = 0;
  std::optional<uint32_t> component;
  gammad::Samples samples;
  std::optional<int> dtype;
  std::optional<gammad_queue> queue;
  gammad::FillOptions options;
  bool short_of_memory = false;  // A setter that returns nothing has failed.
};

namespace gammad::c {

// Each keeps the message for the calling thread, and returns the code.
int Report(const absl::Status& status);
int Report(const std::exception& error) noexcept;

// Runs a function that returns a Status, if none of the pointers is null.
template <typename Function, typename... Pointers>
int Guard(Function function, const Pointers*... pointers) noexcept {
  try {
    return Report((... && (pointers != nullptr))
                      ? function()
                      : absl::InvalidArgumentError("an argument is NULL"));
  } catch (const std::exception& error) {
    return Report(error);
  }
}

absl::StatusOr<DeviceQueue> QueueOf(const gammad_queue& queue);

// Of a request for a model.
absl::StatusOr<Distribution> ModelOf(const gammad_request& request);

// One use of a request. It runs in this process if the request has a queue.
class Call {
 public:
  // `client` may then be null. `start` takes the place of the request's seed,
  // stream and offset, and with it a null client means the CPU.
  static absl::StatusOr<Call> Of(const Client* client,
                                 const gammad_request& request, uint64_t count,
                                 const Position* start = nullptr);

  uint64_t seed() const { return *samples_.seed; }

  const Progress& progress() const { return options_.progress; }

  // Indices are for this process.
  absl::Status Fill(void* out, const uint64_t* indices = nullptr) const;
  absl::StatusOr<Work> ForSummary() const;
  Venue venue() const;
  absl::Status Evaluate(void* out) const;
  absl::StatusOr<std::unique_ptr<BatchReader>> Read(uint64_t batch) const;

 private:
  const Client* client_ = nullptr;  // Null in this process.
  Distribution distribution_;
  Samples samples_;
  FillOptions options_;
};

}  // namespace gammad::c

#endif  // GAMMAD_CLIENT_C_CALLS_H_
