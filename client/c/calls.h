// What the C API's source files share.
#ifndef GAMMAD_CLIENT_C_CALLS_H_
#define GAMMAD_CLIENT_C_CALLS_H_

#include <exception>
#include <map>
#include <new>
#include <optional>
#include <string>

#include "client/resolve.h"
#include "client/summaries/summaries.h"
#include "gammad/client.h"
#include "gammad/gammad.h"
#include "gammad/rng.h"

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

  gammad::DistributionNumber row() const {
    return distribution.value_or(gammad::kGamma);
  }
  bool has_sound_dtype() const {
    return !dtype || (*dtype >= GAMMAD_F64 && *dtype <= GAMMAD_I64);
  }
  gammad::Dtype type() const {
    return dtype ? static_cast<gammad::Dtype>(*dtype)
                 : gammad::InfoOf(row()).default_dtype();
  }
  // Whether a generator's samples depend on no more than those, and `log`.
  bool has_only_parameters() const {
    return !model && result.empty() && width == 0 && !component && !queue &&
           samples.stream == 0 && samples.offset == 0 &&
           samples.devices.empty() && samples.dimensions.empty() &&
           !options.is_placed_on_device() && has_sound_dtype() &&
           !short_of_memory;
  }

  // Empty means gamma, whose shape is then 1 unless it is given.
  std::optional<gammad::DistributionNumber> distribution;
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
[[gnu::always_inline]] inline int Guard(Function function,
                                        const Pointers*... pointers) noexcept {
  try {
    const absl::Status status =
        (... && (pointers != nullptr))
            ? function()
            : absl::InvalidArgumentError("an argument is NULL");
    return status.ok() ? GAMMAD_OK : Report(status);
  } catch (const std::exception& error) {
    return Report(error);
  }
}

absl::StatusOr<DeviceQueue> QueueOf(const gammad_queue& queue);

// Of a request for a model.
absl::StatusOr<Distribution> ModelOf(const gammad_request& request);

// One use of a request, which must outlive it. It runs in this process if the
// request has a queue.
class Call {
 public:
  // `client` may then be null. `start` takes the place of the request's seed,
  // stream and offset, and with it a null client means the CPU.
  static absl::StatusOr<Call> Of(const Client* client,
                                 const gammad_request& request, uint64_t count,
                                 const Position* start = nullptr);

  uint64_t seed() const { return start_.seed; }

  const Progress& progress() const { return request_.options.progress; }

  // Indices are for this process.
  absl::Status Fill(void* out, const uint64_t* indices = nullptr) const;
  absl::StatusOr<Work> ForSummary() const;
  Venue venue() const;
  absl::Status Evaluate(void* out) const;
  absl::StatusOr<std::unique_ptr<BatchReader>> Read(uint64_t batch) const;

 private:
  struct Given;

  Call(const Client* client, const gammad_request& request, uint64_t count)
      : client_(client),
        request_(request),
        count_(static_cast<int64_t>(count)) {}

  std::span<const int64_t> dimensions() const;
  FillOptions options() const;
  absl::Status Gather(Given& given, Work& work) const;
  absl::Status Resolve(StridedWork& strided) const;
  absl::StatusOr<BoundWork> ForADaemon() const;

  const Client* client_;  // Null in this process.
  const gammad_request& request_;
  int64_t count_;
  Position start_;
  DeviceQueue queue_;
};

}  // namespace gammad::c

#endif  // GAMMAD_CLIENT_C_CALLS_H_
