#include "server/rpc/control_service.h"

#include <algorithm>
#include <functional>

#include "boost/nowide/utf/convert.hpp"
#include "gammad/v1/sampler.grpc.pb.h"
#include "server/rpc/exempt_call.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

// So that the reply fits in the 4 MiB that a stock client accepts.
constexpr size_t kMostListedBytes = 3 << 20;

// Protobuf takes nothing else. A stray byte becomes U+FFFD.
std::string AsUtf8(const std::string& text) {
  return boost::nowide::utf::convert_string<char>(text.data(),
                                                  text.data() + text.size());
}

absl::Status ListRequests(CallRegistry& registry, const Caller& caller,
                          const v1::ListCallsRequest&,
                          v1::ListCallsResponse& response) {
  using Row = RequestTable::Row;
  std::vector<Row> rows = registry.requests().List();
  std::erase_if(rows,
                [&](const Row& row) { return !caller.Oversees(row.tenant); });
  std::ranges::sort(rows, std::greater(), &Row::device_seconds);
  size_t bytes = 0;
  for (const Row& row : rows) {
    if (bytes > kMostListedBytes) break;
    v1::RunningRequest& request = *response.add_requests();
    request.set_id(RequestIdText(row.id));
    request.set_tenant(AsUtf8(row.tenant));
    request.set_job(AsUtf8(row.job));
    request.set_work(row.work);
    request.set_count(row.whole.count);
    request.set_done(row.done);
    request.set_device_seconds(row.device_seconds);
    request.set_seconds(absl::ToDoubleSeconds(row.age.Elapsed()));
    bytes += request.ByteSizeLong();
  }
  response.set_omitted(rows.size() - response.requests_size());
  return absl::OkStatus();
}

// Another tenant's request gets the same answer as one that does not exist.
absl::Status CancelById(CallRegistry& registry, const Caller& caller,
                        const v1::CancelRequest& request, v1::CancelResponse&) {
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t id, ParseRequestId(request.id()));
  const std::optional<std::string> tenant = registry.requests().Cancel(
      id, std::bind_front(&Caller::Oversees, &caller));
  if (!tenant) {
    return absl::NotFoundError(absl::StrCat(
        "no running request that you may see has the id ", RequestIdText(id)));
  }
  spdlog::info("{} cancelled request {} of tenant {}", Quoted(caller.tenant),
               RequestIdText(id), Quoted(*tenant));
  return absl::OkStatus();
}

absl::Status ListTenants(CallRegistry& registry, const Caller& caller,
                         const v1::ListUsageRequest&,
                         v1::ListUsageResponse& response) {
  for (const auto& account : registry.pool().admission().Accounts()) {
    const Tenant& tenant = *account.tenant;
    if (!caller.Oversees(tenant.name)) continue;
    v1::TenantUsage& usage = *response.add_tenants();
    usage.set_tenant(AsUtf8(tenant.name));
    usage.set_running_calls(account.used.calls);
    usage.set_memory_bytes(account.used.memory);
    for (const auto& [kind, count] : account.requests)
      usage.set_calls(usage.calls() + count);
    usage.set_samples(tenant.samples);
    usage.set_bytes(tenant.bytes);
    usage.set_device_seconds(tenant.device_seconds);
    usage.set_queue_seconds(tenant.queue_seconds);
  }
  return absl::OkStatus();
}

class ControlService final
    : public v1::Control::WithRawCallbackMethod_ListCalls<
          v1::Control::WithRawCallbackMethod_Cancel<
              v1::Control::WithRawCallbackMethod_ListUsage<
                  v1::Control::Service>>> {
 public:
  using Context = grpc::CallbackServerContext;
  using Bytes = grpc::ByteBuffer;

  explicit ControlService(CallRegistry& registry) : registry_(registry) {}

  grpc::ServerUnaryReactor* ListCalls(Context* context, const Bytes* request,
                                      Bytes* reply) override {
    return Answer(context, "ListCalls", *request, *reply, ListRequests);
  }

  grpc::ServerUnaryReactor* Cancel(Context* context, const Bytes* request,
                                   Bytes* reply) override {
    return Answer(context, "Cancel", *request, *reply, CancelById);
  }

  grpc::ServerUnaryReactor* ListUsage(Context* context, const Bytes* request,
                                      Bytes* reply) override {
    return Answer(context, "ListUsage", *request, *reply, ListTenants);
  }

 private:
  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Answer(
      Context* context, const char* method, const Bytes& request, Bytes& reply,
      absl::Status (*answer)(CallRegistry&, const Caller&, const Request&,
                             Response&)) {
    return AnswerExemptCall<Request, Response>(
        registry_, context, method, request, reply,
        std::bind_front(answer, std::ref(registry_)));
  }

  CallRegistry& registry_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewControlService(CallRegistry& registry) {
  return std::make_unique<ControlService>(registry);
}

}  // namespace gammad
