// The C API's clients, and the calls that take a request.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/c/calls.h"
#include "common/status_macros.h"

struct gammad_reader {
  std::unique_ptr<gammad::BatchReader> reader;
};

namespace {

using gammad::c::Call;
using gammad::c::Guard;

absl::StatusOr<Call> CallFor(const gammad_client* client,
                             const gammad_request& request, uint64_t count) {
  return Call::Of(client == nullptr ? nullptr : &client->client, request,
                  count);
}

// Returns find(venue, work, more...).
template <typename Function, typename... More>
auto Summarize(const gammad_client* client, const gammad_request& request,
               uint64_t count, Function find, More... more)
    -> decltype(find({}, {}, more..., {})) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, CallFor(client, request, count));
  GAMMAD_ASSIGN_OR_RETURN(const gammad::Work work, call.ForSummary());
  return find(call.venue(), work, std::move(more)..., call.progress());
}

}  // namespace

int gammad_connect(const char* server, int flags, gammad_client** client) {
  return Guard(
      [&] {
        if ((flags & ~GAMMAD_FALLBACK) != 0)
          return absl::InvalidArgumentError(absl::StrCat(
              "flags is ", flags, "; it must be 0 or GAMMAD_FALLBACK"));
        GAMMAD_ASSIGN_OR_RETURN(
            gammad::Client connected,
            gammad::Client::Connect({.server = server == nullptr ? "" : server,
                                     .fallback = flags != 0}));
        *client = new gammad_client{std::move(connected)};
        return absl::OkStatus();
      },
      client);
}

void gammad_disconnect(gammad_client* client) { delete client; }

int gammad_fill(const gammad_client* client, const gammad_request* request,
                void* out, uint64_t count, uint64_t* seed) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                CallFor(client, *request, count));
        GAMMAD_RETURN_IF_ERROR(call.Fill(out));
        if (seed != nullptr) *seed = call.seed();
        return absl::OkStatus();
      },
      request);
}

int gammad_moments(const gammad_client* client, const gammad_request* request,
                   uint64_t count, gammad_summary* summary) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(
            const gammad::MomentsResult result,
            Summarize(client, *request, count, gammad::FindMoments));
        const gammad::Moments& m = result.moments;
        *summary = {m.count,
                    result.spec.seed,
                    m.zeros,
                    m.infinities,
                    m.mean.value_or(NAN),
                    m.variance.value_or(NAN),
                    m.skewness.value_or(NAN),
                    m.excess_kurtosis.value_or(NAN),
                    m.min.value_or(NAN),
                    m.max.value_or(NAN),
                    m.standard_error.value_or(NAN)};
        return absl::OkStatus();
      },
      request, summary);
}

int gammad_histogram(const gammad_client* client, const gammad_request* request,
                     uint64_t count, const double* edges, size_t edge_count,
                     uint64_t* counts) {
  return Guard(
      [&] {
        if (edge_count == 0 || edge_count > 4097) {
          return absl::InvalidArgumentError(absl::StrCat(
              "edges has ", edge_count, " entries; it must have 2 to 4097"));
        }
        GAMMAD_ASSIGN_OR_RETURN(
            const gammad::HistogramResult result,
            Summarize(client, *request, count, gammad::FindHistogram,
                      std::vector<double>(edges, edges + edge_count)));
        counts[0] = result.below;
        *std::ranges::copy(result.counts, counts + 1).out = result.above;
        return absl::OkStatus();
      },
      request, edges, counts);
}

int gammad_quantiles(const gammad_client* client, const gammad_request* request,
                     uint64_t count, const double* probabilities,
                     size_t probability_count, double* values,
                     double* shortfalls) {
  return gammad_quantile_intervals(client, request, count, probabilities,
                                   probability_count, values, shortfalls,
                                   nullptr);
}

int gammad_quantile_intervals(const gammad_client* client,
                              const gammad_request* request, uint64_t count,
                              const double* probabilities,
                              size_t probability_count, double* values,
                              double* shortfalls, double* intervals) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(
            const gammad::QuantilesResult result,
            Summarize(client, *request, count, gammad::FindQuantiles,
                      std::vector<double>(probabilities,
                                          probabilities + probability_count)));
        std::ranges::copy(result.values, values);
        if (shortfalls != nullptr)
          std::ranges::copy(result.shortfalls, shortfalls);
        for (size_t i = 0; intervals != nullptr && i < probability_count; ++i)
          std::ranges::copy(result.intervals[i], intervals + 2 * i);
        return absl::OkStatus();
      },
      request, probabilities, values);
}

int gammad_evaluate(const gammad_request* request, void* out, uint64_t count) {
  return Guard(
      [&] {
        const gammad::Position unused;
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                Call::Of(nullptr, *request, count, &unused));
        return call.Evaluate(out);
      },
      request);
}

int gammad_reader_new(const gammad_client* client,
                      const gammad_request* request, uint64_t count,
                      uint64_t batch, gammad_reader** reader) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                CallFor(client, *request, count));
        GAMMAD_ASSIGN_OR_RETURN(auto opened, call.Read(batch));
        *reader = new gammad_reader{std::move(opened)};
        return absl::OkStatus();
      },
      request, reader);
}

int gammad_reader_next(gammad_reader* reader, const void** data,
                       uint64_t* count) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const std::optional<gammad::Batch> batch,
                                reader->reader->Next());
        *data = batch ? batch->data.data() : nullptr;
        *count = batch ? batch->count : 0;
        return absl::OkStatus();
      },
      reader, data, count);
}

void gammad_reader_free(gammad_reader* reader) { delete reader; }

int gammad_prepare(const gammad_queue* queue, const char* distributions) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const gammad::DeviceQueue own,
                                gammad::c::QueueOf(*queue));
        return gammad::Prepare(
            own, absl::StrSplit(distributions, ',', absl::SkipEmpty()));
      },
      queue, distributions);
}

int gammad_release(const gammad_queue* queue) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const gammad::DeviceQueue own,
                                gammad::c::QueueOf(*queue));
        return gammad::Release(own);
      },
      queue);
}

void gammad_set_num_threads(int threads) { gammad::SetNumThreads(threads); }
