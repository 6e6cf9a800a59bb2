#include "cli/export/export.hpp"

#include "cli/export/writers.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/progress_bar.hpp"
#include "cli/output/safe_text.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/units.hpp"
#include "cli/reader/input_error.hpp"

namespace cuprofile::cli {
namespace {

std::uint64_t write_job(Job& job, Viewer viewer, OutputFile& file) {
  ProgressBar progress(job.bytes());
  const auto write = viewer == Viewer::nvvp ? write_for_nvvp : write_trace_events;
  return write(job, progress.count(), [&](std::string_view text) { file.write(text); });
}

}  // namespace

void run_export(const ExportOptions& options) {
  Job job(options.logs, options.filter);
  OutputFile file(options.output, job.logs);
  const std::uint64_t rows = write_job(job, options.viewer, file);
  if (rows == 0) job.warn_of_no_rows();
  print_warnings(job.warnings);
  if (rows == 0) throw InputError("there is nothing to export");
  file.finish();
  if (options.output == "-") return;
  std::fprintf(stderr, "cuprofile: wrote %s to %s\n", count_of(rows, "row").c_str(),
               printable(options.output.string()).c_str());
}

}  // namespace cuprofile::cli
