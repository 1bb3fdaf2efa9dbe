// Turns a block's accepted candidates into samples. Each stage is a loop of its
// own: together, they are too long for the core to overlap iterations.

// BoostedSample takes care that no step leaves the normal numbers, and a third
// of its operations go to that. None can for a scale of up to 2^512 or its
// inverse, since a candidate is within 2^256 of 1, if the boost's power of two
// is a normal number too. The plain product then has the same roundings.
GAMMAD_FN bool HasModerateScale(const KernelJob& job) {
  return std::abs(PreparedOf<ParamsOf<double>>(job).scale_exponent) <= 512;
}

// For one shape below 1, and such a scale.
HWY_NOINLINE void BoostPlainly(Window window, const Params params,
                               const double* HWY_RESTRICT logs,
                               double* HWY_RESTRICT block) {
  const F64 inverse_shape = LogBoost(params, 1.0);
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    const F64 t = Load(logs + i) * inverse_shape;
    const F64 g = Load(block + i);
    if (HWY_UNLIKELY(Any(t < -708.0))) {
      Store(BoostedSample(params, g, Load(logs + i)), block + i);
    } else {
      const Parts boost = ExpParts(t);
      Store(g * params.scale * boost.fraction * Pow2(boost.exponent),
            block + i);
    }
  }
}

template <typename Source>
HWY_NOINLINE void ApplyOutput(const KernelJob& job, Window window,
                              const Source source, double* HWY_RESTRICT block) {
  const bool log = job.log != 0;
  if (source.AnyBoost()) {
    alignas(64) double logs[kBlockSize];
    DrawShared({job, window}, window, kBoostDraw, logs);
    TakeLogs(window, logs);
    if (std::is_same_v<Source, SameParams> && !log && HasModerateScale(job))
      return BoostPlainly(window, source.At(0), logs, block);
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(Output(source.At(i), log, Load(block + i), Load(logs + i)),
            block + i);
    }
  } else if (log || source.AnyScale()) {
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(Output(source.At(i), log, Load(block + i)), block + i);
    }
  }
}
