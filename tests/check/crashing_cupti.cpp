// Does what CUPTI 13.2 does without a driver: it recurses until the stack overflows.

extern "C" int cuptiGetVersion(volatile unsigned* version) {  // NOLINT(readability-identifier-naming)
  volatile unsigned on_stack = 0;
  if (version != nullptr) cuptiGetVersion(&on_stack);
  return static_cast<int>(on_stack);
}
