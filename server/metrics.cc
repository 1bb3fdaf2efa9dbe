#include "server/metrics.h"

#include <malloc.h>

#include <algorithm>
#include <exception>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/never_freed.h"
#include "prometheus/collectable.h"
#include "prometheus/exposer.h"
#include "prometheus/histogram.h"
#include "prometheus/metric_family.h"
#include "prometheus/registry.h"

namespace gammad {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// By Prometheus's custom, a name that ends in _total is a counter's.
class Scrape {
 public:
  template <typename Number>
  void Add(const std::string& suffix, const char* help, const Labels& labels,
           Number value) {
    const std::string name = "gammad_" + suffix;
    auto family =
        std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      const auto type = name.ends_with("_total")
                            ? prometheus::MetricType::Counter
                            : prometheus::MetricType::Gauge;
      family = families_.insert(family, {name, help, type, {}});
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = labels;
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  std::vector<prometheus::MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void AddTenant(const Admission::Account& account, Scrape& scrape) {
  const Tenant& tenant = *account.tenant;
  const Labels labels = {{"tenant", tenant.name}};
  for (const auto& [key, count] : account.requests) {
    scrape.Add("requests_total", "Calls that have ended.",
               {labels[0],
                {"method", key.first},
                {"status", absl::StatusCodeToString(key.second)}},
               count);
  }
  scrape.Add("tenant_calls", "Calls in progress.", labels, account.used.calls);
  scrape.Add("tenant_memory_bytes",
             "Memory that calls and rings have reserved.", labels,
             account.used.memory);
  scrape.Add("samples_total", "Samples made, for summaries too.", labels,
             tenant.samples.load());
  scrape.Add("bytes_total", "Bytes of samples made for any transport.", labels,
             tenant.bytes.load());
  scrape.Add("queue_seconds_total", "Time from admission to a first slice.",
             labels, tenant.queue_seconds.load());
  scrape.Add("tenant_device_seconds_total", "Time that slices took.", labels,
             tenant.device_seconds.load());
  scrape.Add("stalled_calls_total", "Calls dropped at the stall timeout.",
             labels, tenant.stalls.load());
}

void AddDevice(const DeviceStatus& status, Scrape& scrape) {
  const Labels labels = {{"device", status.info->id}};
  scrape.Add("device_healthy",
             "1 if the device serves, and 0 if it is quarantined.", labels,
             status.healthy);
  scrape.Add("device_load",
             "How busy it has been over the last few seconds, from 0 to 1.",
             labels, status.Load());
  scrape.Add("device_quarantines_total", "Times that it was taken out.", labels,
             status.quarantines);
  scrape.Add("device_samples_total", "Samples that it made.", labels,
             status.samples);
  scrape.Add("device_checks_total", "Its blocks that the CPU recomputed.",
             labels, status.checks);
  scrape.Add("kernel_seconds_total", "Time that its queues waited for kernels.",
             labels,
             absl::ToDoubleSeconds(status.busy_time - status.copy_time));
  scrape.Add("copy_seconds_total",
             "Time that they waited for batches to reach the host.", labels,
             absl::ToDoubleSeconds(status.copy_time));
}

// Unlike resident memory, this leaves out what the allocator keeps for reuse.
uint64_t HeapBytes() {
#if __GLIBC_PREREQ(2, 33)
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  const struct mallinfo heap = mallinfo();
  return uint64_t{static_cast<unsigned>(heap.uordblks)} +
         static_cast<unsigned>(heap.hblkhd);
#endif
}

// They have no tenant's label, since each would have hundreds of series.
struct Latencies {
  using Family = prometheus::Family<prometheus::Histogram>;

  static Latencies& Get() {
    static Latencies& latencies = *NeverFreed(new Latencies);
    return latencies;
  }

  Family& Add(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(
        registry);
  }

  prometheus::Registry registry;
  Family& duration = Add("gammad_call_duration_seconds",
                         "Time from a call's start to its end.");
  Family& wait = Add("gammad_call_wait_seconds",
                     "Time that a call waited for its first slice.");
  const prometheus::Histogram::BucketBoundaries bounds = {
      1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};
};

class Collector final : public prometheus::Collectable {
 public:
  explicit Collector(Pool& pool) : pool_(pool) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Scrape scrape;
    const Admission& admission = pool_.admission();
    scrape.Add("build_info", "1, with the daemon's version.",
               {{"version", GAMMAD_VERSION}}, 1);
    scrape.Add("calls", "Calls in progress.", {}, admission.used().calls);
    scrape.Add("calls_limit", "The most calls at a time.", {},
               admission.total().calls);
    scrape.Add("memory_bytes", "Memory that calls and rings have reserved.", {},
               admission.used().memory);
    scrape.Add("memory_idle_bytes", "Pinned buffers kept for reuse.", {},
               pool_.buffers().idle_bytes());
    scrape.Add("memory_budget_bytes", "The memory budget.", {},
               admission.total().memory);
    scrape.Add("heap_bytes", "Memory from malloc that is in use.", {},
               HeapBytes());
    for (const Admission::Account& account : admission.Accounts())
      AddTenant(account, scrape);
    for (const DeviceStatus& status : pool_.scheduler().Statuses())
      AddDevice(status, scrape);
    std::vector<prometheus::MetricFamily> families = scrape.Take();
    std::ranges::move(Latencies::Get().registry.Collect(),
                      std::back_inserter(families));
    return families;
  }

 private:
  Pool& pool_;
};

}  // namespace

void MeasureCall(const CallRecord& call) {
  Latencies& latencies = Latencies::Get();
  const prometheus::Labels labels = {{"method", call.method}};
  latencies.duration.Add(labels, latencies.bounds).Observe(call.seconds);
  if (call.wait_seconds)
    latencies.wait.Add(labels, latencies.bounds).Observe(*call.wait_seconds);
}

absl::StatusOr<Address> ServeMetrics(Pool& pool, Address address) {
  try {
    // The HTTP server takes seconds to stop, and has nothing to save. It keeps
    // only a weak pointer to its collector.
    auto& exposer = *NeverFreed(new prometheus::Exposer(address.ToString()));
    exposer.RegisterCollectable(
        *NeverFreed(new std::shared_ptr<Collector>(new Collector(pool))));
    address.port = exposer.GetListeningPorts().front();
    return address;
  } catch (const std::exception&) {
    return absl::UnavailableError(absl::StrCat("cannot serve metrics on ",
                                               address.ToString(),
                                               "; is the address in use?"));
  }
}

}  // namespace gammad
