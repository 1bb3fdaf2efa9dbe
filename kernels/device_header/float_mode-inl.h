// On an x86 host, rounds to nearest and keeps subnormals while it lives. icpx
// by default, and any program that is linked with fast math, flushes them.
// Numbers enter and leave through Pass, which keeps their arithmetic inside
// that time.
class DefaultFloatMode {
 public:
#ifdef GAMMAD_DEVICE_X86
  GAMMAD_METHOD DefaultFloatMode() {
    asm volatile("stmxcsr %0" : "=m"(saved_));
    if (Differs()) Set(kDefault);
  }
  GAMMAD_METHOD ~DefaultFloatMode() {
    if (Differs()) Set(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

  template <typename T>
  GAMMAD_METHOD T Pass(T value) const {
    asm volatile("" : "+m"(value));
    return value;
  }

 private:
  static constexpr uint32_t kDefault = 0x1F80;
  static constexpr uint32_t kFlags = 0x3F;

  GAMMAD_METHOD bool Differs() const { return (saved_ & ~kFlags) != kDefault; }
  GAMMAD_METHOD static void Set(uint32_t mode) {
    asm volatile("ldmxcsr %0" : : "m"(mode));
  }

  uint32_t saved_ = 0;
#else
  template <typename T>
  GAMMAD_METHOD T Pass(T value) const {
    return value;
  }
#endif
};
