#pragma once

#include <pthread.h>

namespace cuprofile {

/// A value for each thread that uses it. Unlike a `thread_local` object it is still there when static
/// destructors run, and those may launch kernels.
template <class Value>
class PerThread {
 public:
  static Value* find() { return value_; }

  static Value& get() {
    if (value_ == nullptr) {
      value_ = new Value;
      static const Key key;
      if (key.exists) pthread_setspecific(key.id, value_);
    }
    return *value_;
  }

 private:
  struct Key {
    pthread_key_t id{};
    bool exists = pthread_key_create(&id, [](void* value) {
                    value_ = nullptr;
                    delete static_cast<Value*>(value);
                  }) == 0;
  };

  static inline thread_local Value* value_ = nullptr;
};

}  // namespace cuprofile
