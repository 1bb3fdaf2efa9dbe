// The large models that clients have sent ahead, each for its tenant alone.
#ifndef GAMMAD_SERVER_POOL_MODEL_STORE_H_
#define GAMMAD_SERVER_POOL_MODEL_STORE_H_

#include <list>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"
#include "model/program.h"
#include "server/pool/admission.h"

namespace gammad {

// A model counts against its tenant's memory until it has been dropped and no
// call uses it. Thread-safe.
class ModelStore {
 public:
  // The admission must outlive it. A model that no call has used for so long is
  // dropped.
  ModelStore(Admission& admission, absl::Duration patience);
  ~ModelStore();

  // Drops the tenant's idle models as far as it takes.
  absl::StatusOr<Reservation> Reserve(const Tenant& tenant, uint64_t bytes);

  void Add(const Tenant& tenant, std::string digest,
           model::SharedProgram program, Reservation charge);

  // NOT_FOUND if the tenant has none such.
  absl::StatusOr<model::SharedProgram> Find(const Tenant& tenant,
                                            absl::string_view digest);

 private:
  struct Kept {
    bool is_idle() const { return program.use_count() == 1; }

    const Tenant* tenant;  // Its charge keeps the tenant alive.
    std::string digest;
    model::SharedProgram program;
    Stopwatch unused = {};
  };

  // Leaves the tenant's latest idle ones, up to so many bytes.
  void Trim(const Tenant& tenant, uint64_t bytes);
  void DropUnused();

  Admission& admission_;
  const absl::Duration patience_;
  absl::Mutex mutex_;
  std::list<Kept> kept_ ABSL_GUARDED_BY(mutex_);  // The latest used first.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread dropper_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_MODEL_STORE_H_
