#pragma once

#include <map>
#include <memory>
#include <vector>

#include "shim/output/context_log.hpp"

namespace cuprofile {

/// The process's logs: gives each context its file when it first does work.
class LogFiles {
 public:
  LogFiles(const Run& run, Contexts& contexts) : run_(run), contexts_(contexts) {}

  /// Opens the logs of contexts that have begun to work. Where names have `%d`, an idle context gets its
  /// header when it ends, or at the `last` call.
  void open_due(bool last);

  /// Null if the context is not profiled.
  ContextLog* log_for(const Record& record);
  Context& context_of(const Record& record);

  /// In the order in which they were opened.
  const std::vector<std::unique_ptr<ContextLog>>& logs() const { return logs_; }

  /// A program that makes context after context must not run out of descriptors. Only then does a log end
  /// before its process.
  void close_surplus(Time now);

  /// What has been lost and stands in no notes.
  Tally<Lost> untold_losses() const;

  std::uint64_t rows() const;

 private:
  ContextLog& open(Context& context);
  /// The log of an ended context that this one could go on in.
  ContextLog* predecessor_of(const Context& context, const CounterPlan& plan) const;
  std::shared_ptr<LineSink> stream_at(const std::string& path);

  const Run& run_;
  Contexts& contexts_;
  std::vector<std::unique_ptr<ContextLog>> logs_;
  std::map<std::string, std::shared_ptr<LineSink>> streams_;
  std::vector<Context*> without_log_;
  std::size_t contexts_seen_ = 0;
  ContextLog* last_used_ = nullptr;
  std::map<const ContextLog*, Time> destroyed_since_;
  std::uint64_t rows_of_closed_ = 0;
  bool has_failed_ = false;
  bool told_of_contexts_ = false;
};

}  // namespace cuprofile
