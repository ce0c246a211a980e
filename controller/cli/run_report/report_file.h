#pragma once

#include "controller/cli/options.h"
#include "controller/cli/run_report/job_log.h"
#include "shared/base/files.h"

namespace wiremul {

// The file of --report. docs/report.md describes its data.
class ReportFile {
 public:
  // A bad name or path is refused here, before any work.
  explicit ReportFile(const ReportOptions& options);

  void describe_run(const Config& config, const Backend& backend, const JobLog& log);
  // `result` is the object that --json prints.
  void write(const std::string& result);

 private:
  ReportOptions options_;
  bool as_page_;
  OutputFile file_;
  std::string description_;  // JSON.
};

}  // namespace wiremul
