#include "shim/cupti/nvtx_hooks.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <mutex>
#include <set>

#include "common/support/utf8.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t longest_name = 4096;

/// What pushes and pops return without a tool. The application's output must not change.
constexpr int untracked = -2;

std::atomic<RangeListener*> current_listener{nullptr};

std::string text_of(const char* text) {
  return text != nullptr ? std::string(std::string_view(text).substr(0, longest_name)) : "";
}

std::string text_of(const wchar_t* text) {
  std::string utf8;
  for (; text != nullptr && *text != 0 && utf8.size() < longest_name; ++text) {
    append_code_point(utf8, static_cast<std::uint32_t>(*text));
  }
  return utf8;
}

std::string text_of(const nvtxEventAttributes_t* event) {
  if (event == nullptr) return "";
  switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return text_of(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return text_of(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return text_of(reinterpret_cast<const char*>(event->message.registered));
    default:
      return "";
  }
}

/// The handle of a domain or a registered string is its text, kept for good. Libraries make these once,
/// perhaps before it is known whether ranges are wanted.
template <class Handle, class Text>
Handle handle_for(Text text) noexcept {
  static std::mutex mutex;
  try {
    const std::lock_guard lock(mutex);
    static auto* const texts = new std::set<std::string>;
    return reinterpret_cast<Handle>(const_cast<char*>(texts->insert(text_of(text)).first->c_str()));
  } catch (const std::exception&) {
    return nullptr;
  }
}

template <class Result, class Tell>
Result tell_listener(Result otherwise, Tell tell) noexcept {
  RangeListener* listener = current_listener.load(std::memory_order_acquire);
  try {
    return listener->is_on() ? tell(*listener) : otherwise;
  } catch (const std::exception&) {
    return otherwise;
  }
}

template <class Message>
int push_in(nvtxDomainHandle_t domain, Message message) {
  return tell_listener(untracked, [&](RangeListener& listener) {
    listener.push(domain, text_of(message));
    return untracked;
  });
}

int pop_in(nvtxDomainHandle_t domain) {
  return tell_listener(untracked, [&](RangeListener& listener) {
    listener.pop(domain);
    return untracked;
  });
}

template <class Message>
nvtxRangeId_t start(Message message) {
  return tell_listener(nvtxRangeId_t{0},
                       [&](RangeListener& listener) { return listener.start(text_of(message)); });
}

void end(nvtxRangeId_t id) {
  tell_listener(0, [id](RangeListener& listener) {
    listener.end(id);
    return 0;
  });
}

template <class Message>
int push(Message message) {
  return push_in(nullptr, message);
}

template <class Text>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, Text text) {
  return handle_for<nvtxStringHandle_t>(text);
}

/// One module's slots. NVTX empties those that are left alone.
class Slots {
 public:
  Slots(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

bool hook_nvtx(NvtxExportTable export_table, RangeListener& listener) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;
  current_listener = &listener;
  using Event = const nvtxEventAttributes_t*;

  const Slots core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, push<const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, push<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangePushEx, push<Event>);
  core.set(
      NVTX_CBID_CORE_RangePop, +[] { return pop_in(nullptr); });
  core.set(NVTX_CBID_CORE_RangeStartA, start<const char*>);
  core.set(NVTX_CBID_CORE_RangeStartW, start<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangeStartEx, start<Event>);
  core.set(NVTX_CBID_CORE_RangeEnd, end);

  const Slots domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  domains.set(
      NVTX_CBID_CORE2_DomainRangeStartEx, +[](nvtxDomainHandle_t, Event event) { return start(event); });
  domains.set(
      NVTX_CBID_CORE2_DomainRangeEnd, +[](nvtxDomainHandle_t, nvtxRangeId_t id) { end(id); });
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, handle_for<nvtxDomainHandle_t, const char*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, handle_for<nvtxDomainHandle_t, const wchar_t*>);
  return true;
}

}  // namespace cuprofile
