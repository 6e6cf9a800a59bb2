#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <mutex>

#include "shim/cupti/record_parser.hpp"

namespace cuprofile {

/// The buffers that CUPTI writes its records into.
class ActivityBuffers {
 public:
  /// Small, as a thread takes a new one after every flush.
  static constexpr std::size_t buffer_size = std::size_t{64} << 10;

  ActivityBuffers(const Cupti& cupti, const Devices& devices, RecordListener& listener)
      : cupti_(cupti), listener_(listener), parser_(devices) {}

  /// Before the first buffer is lent.
  void add_consumer(ActivityConsumer& consumer) { parser_.add_consumer(consumer); }

  /// A zeroed buffer, or null if too many are out: CUPTI then drops the records and counts them.
  std::uint8_t* lend();

  void take_back(const std::uint8_t* bytes, std::size_t valid_size, bool by_force);

  /// CUPTI keeps a buffer back while one record in it is unfinished, and a kernel may never finish. The
  /// records before that one are final, so this reads them where they lie. To be sure that none is half
  /// written, it takes only those that the previous call saw complete.
  void read_held_buffers();

  /// Buffers are numbered from 1 as they are lent.
  std::uint64_t newest_number() const;
  std::uint64_t all_back_up_to() const;
  std::size_t bytes_out() const;

 private:
  struct Buffer {
    alignas(8) std::array<std::uint8_t, buffer_size> bytes{};
    std::uint64_t number = 0;
    std::size_t read_in_place = 0;  ///< In records, like the next.
    std::size_t seen_complete = 0;
  };

  /// Calls `visit(index, activity)` for as long as it returns true; the result is how often it did.
  template <class Visit>
  std::size_t walk(Buffer& buffer, std::size_t size, Visit visit);

  const Cupti& cupti_;
  RecordListener& listener_;

  /// Taken before `lists_`. Never by `lend`, which runs inside the application's launches.
  std::mutex reading_;
  RecordParser parser_;

  mutable std::mutex lists_;
  std::list<Buffer> lent_;  ///< Oldest first.
  std::list<Buffer> spare_;
  std::uint64_t newest_number_ = 0;
};

}  // namespace cuprofile
