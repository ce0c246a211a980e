#include "controller/hub/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <thread>

#include "controller/hub/blob.h"
#include "controller/hub/settings.h"
#include "shared/base/files.h"
#include "shared/base/interrupt.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxHashLength = 128;
constexpr std::chrono::milliseconds kLockPollInterval{50};

fs::path repository_root(std::string repository) {
  if (const size_t slash = repository.find('/'); slash != repository.npos) repository.replace(slash, 1, "--");
  return hub_cache_folder() / ("models--" + repository);
}

bool is_hash(std::string_view text) {
  return !text.empty() && text.size() <= kMaxHashLength &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == '-'; });
}

const std::string& checked_file_name(const std::string& file) {
  const fs::path path = file;
  const auto leads_elsewhere = [](const fs::path& part) {
    return part.empty() || part == "." || part == "..";
  };
  if (has_control_character(file) || file.empty() || path.is_absolute() ||
      std::any_of(path.begin(), path.end(), leads_elsewhere)) {
    throw InputError("the repository has a file with the unsafe name '{}'; use another repository",
                     escape_url_path(file));
  }
  return file;
}

// The kernel drops the lock when its holder dies, however it dies.
FileDescriptor lock_file(const fs::path& path, const std::function<void()>& while_waiting) {
  while (true) {
    FileDescriptor lock = open_in_cache(path, O_RDWR);
    struct stat status {};
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) {
      // Python's filelock may remove the file as it lets go.
      if (::fstat(lock.get(), &status) == 0 && status.st_nlink > 0) return lock;
    } else if (errno != EWOULDBLOCK) {
      throw fs::filesystem_error("cannot lock", path, {errno, std::generic_category()});
    }
    while_waiting();
    std::this_thread::sleep_for(kLockPollInterval);
    throw_if_interrupted();
  }
}

}  // namespace

Snapshot::Snapshot(const std::string& repository, std::string commit)
    : root_(repository_root(repository)), commit_(std::move(commit)) {
  if (!is_hash(commit_)) throw RunError("the hub named no valid commit of {}; check HF_ENDPOINT", repository);
}

std::optional<Snapshot> Snapshot::cached_main(const std::string& repository) {
  const fs::path reference = repository_root(repository) / "refs" / "main";
  if (!fs::exists(reference)) return std::nullopt;
  std::string commit = read_file(reference, kMaxHashLength);
  if (commit.ends_with('\n')) commit.pop_back();
  if (!is_hash(commit)) return std::nullopt;
  return Snapshot(repository, commit);
}

fs::path Snapshot::folder() const { return root_ / "snapshots" / commit_; }

fs::path Snapshot::path_of(const std::string& file) const { return folder() / checked_file_name(file); }

std::vector<std::string> Snapshot::files() const {
  std::vector<std::string> names;
  if (!fs::exists(folder())) return names;
  for (const auto& entry : fs::recursive_directory_iterator(folder())) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(folder()));
  }
  return names;
}

bool Snapshot::has(const std::string& file) const { return fs::is_regular_file(path_of(file)); }

bool Snapshot::is_known_absent(const std::string& file) const {
  return fs::exists(root_ / ".no_exist" / commit_ / file);
}

void Snapshot::mark_absent(const std::string& file) const {
  open_in_cache(root_ / ".no_exist" / commit_ / file, O_WRONLY);
}

void Snapshot::fetch(Repository& repository, const std::string& file,
                     const DownloadObserver& observer) const {
  if (has(file)) return;
  const RemoteFile remote = repository.describe(commit_, file);
  if (!is_hash(remote.etag)) throw RunError("the hub gave no valid ETag for {}; check HF_ENDPOINT", file);
  const auto report = [&](uint64_t done, bool waiting) {
    if (observer) observer({file, done, remote.size, waiting});
  };
  const FileDescriptor lock = lock_file(
      root_.parent_path() / ".locks" / root_.filename() / (remote.etag + ".lock"), [&] { report(0, true); });

  const fs::path blob = root_ / "blobs" / remote.etag;
  if (!fs::exists(blob)) download_blob(repository, remote, blob, [&](uint64_t done) { report(done, false); });
  if (!has(file)) {
    const fs::path link = path_of(file);
    fs::create_directories(link.parent_path());
    fs::remove(link);  // It may point to a blob that was deleted.
    fs::create_symlink(blob.lexically_relative(link.parent_path()), link);
  }
  report(remote.size, false);
}

void Snapshot::make_main() const {
  fs::create_directories(root_ / "refs");
  OutputFile reference(root_ / "refs" / "main");
  reference.write(commit_);
  reference.commit();
}

}  // namespace wiremul
