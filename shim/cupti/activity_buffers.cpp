#include "shim/cupti/activity_buffers.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

constexpr std::size_t most_lent = (std::size_t{1} << 30) / ActivityBuffers::buffer_size;
constexpr std::size_t most_spare = (std::size_t{16} << 20) / ActivityBuffers::buffer_size;

}  // namespace

std::uint8_t* ActivityBuffers::lend() {
  const std::lock_guard lock(lists_);
  if (lent_.size() >= most_lent) return nullptr;
  if (spare_.empty()) spare_.emplace_back();
  lent_.splice(lent_.end(), spare_, spare_.begin());
  lent_.back().number = ++newest_number_;
  return lent_.back().bytes.data();
}

template <class Visit>
std::size_t ActivityBuffers::walk(Buffer& buffer, std::size_t size, Visit visit) {
  std::size_t count = 0;
  CUpti_Activity* activity = nullptr;
  const auto next = [&] {
    CUpti_Activity* const previous = activity;
    const CUptiResult result = cupti_.next_record.attempt(buffer.bytes.data(), size, &activity);
    if (result == CUPTI_SUCCESS) return true;
    if (result == CUPTI_ERROR_MAX_LIMIT_REACHED || result == CUPTI_ERROR_INVALID_KIND) return false;
    // That call may only have handed over an error from the background.
    activity = previous;
    return cupti_.next_record.attempt(buffer.bytes.data(), size, &activity) == CUPTI_SUCCESS;
  };
  while (size > 0 && next() && visit(count, *activity)) ++count;
  return count;
}

void ActivityBuffers::take_back(const std::uint8_t* bytes, std::size_t valid_size, bool by_force) {
  const std::lock_guard reading(reading_);
  std::unique_lock lists(lists_);
  const auto buffer = std::find_if(lent_.begin(), lent_.end(),
                                   [bytes](const Buffer& lent) { return lent.bytes.data() == bytes; });
  if (buffer == lent_.end()) return;  // Another tool lent it.
  lists.unlock();

  walk(*buffer, std::min(valid_size, buffer_size), [&](std::size_t index, const CUpti_Activity& activity) {
    if (index >= buffer->read_in_place) parser_.parse(activity);
    return true;
  });
  parser_.deliver(listener_, by_force);
  buffer->bytes.fill(0);
  buffer->read_in_place = buffer->seen_complete = 0;

  lists.lock();
  spare_.splice(spare_.begin(), lent_, buffer);
  if (spare_.size() > most_spare) spare_.pop_back();
}

void ActivityBuffers::read_held_buffers() {
  const std::lock_guard reading(reading_);
  std::vector<Buffer*> buffers;
  {
    const std::lock_guard lists(lists_);
    buffers.reserve(lent_.size());
    for (Buffer& buffer : lent_) buffers.push_back(&buffer);
  }
  for (Buffer* buffer : buffers) {
    const std::size_t safe_to_read = buffer->seen_complete;
    buffer->seen_complete =
        walk(*buffer, buffer_size, [&](std::size_t index, const CUpti_Activity& activity) {
          if (!parser_.is_complete(activity)) return false;
          if (index >= buffer->read_in_place && index < safe_to_read) {
            parser_.parse(activity);
            buffer->read_in_place = index + 1;
          }
          return true;
        });
    parser_.deliver(listener_, false);
  }
}

std::uint64_t ActivityBuffers::newest_number() const {
  const std::lock_guard lock(lists_);
  return newest_number_;
}

std::uint64_t ActivityBuffers::all_back_up_to() const {
  const std::lock_guard lock(lists_);
  return lent_.empty() ? newest_number_ : lent_.front().number - 1;
}

std::size_t ActivityBuffers::bytes_out() const {
  const std::lock_guard lock(lists_);
  return lent_.size() * buffer_size;
}

}  // namespace cuprofile
