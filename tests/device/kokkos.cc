#include <Kokkos_Core.hpp>

#include "samples.h"

int main() {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::View<double*> out("samples", kCount);
  Kokkos::parallel_for(
      kCount, KOKKOS_LAMBDA(int i) { out(i) = SampleNumber(i); });
  return Write(
      Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out).data());
}
