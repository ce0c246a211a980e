#include "controller/hub/blob.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <vector>

#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSha256Bytes = 32;
constexpr size_t kHashBlockBytes = 1 << 20;

// Passes on the result of a system call that succeeded.
ssize_t checked_io(ssize_t result, const fs::path& path) {
  if (result < 0) throw fs::filesystem_error("cannot use", path, {errno, std::generic_category()});
  return result;
}

std::string sha256_of(const FileDescriptor& file, const fs::path& path) {
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  if (!context || EVP_DigestInit(context.get(), EVP_sha256()) != 1)
    throw RunError("libcrypto has no SHA-256");
  std::vector<char> block(kHashBlockBytes);
  off_t offset = 0;
  while (const ssize_t length = checked_io(::pread(file.get(), block.data(), block.size(), offset), path)) {
    throw_if_interrupted();
    EVP_DigestUpdate(context.get(), block.data(), length);
    offset += length;
  }
  std::array<unsigned char, kSha256Bytes> digest{};
  EVP_DigestFinal(context.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void require_free_space(const fs::path& folder, const RemoteFile& remote, uint64_t needed) {
  const fs::space_info space = fs::space(folder);
  // Some network file systems report no capacity at all.
  if (space.capacity != 0 && space.available < needed) {
    throw RunError("{} needs {} MB more, but {} has {} MB free; make room, or set HF_HOME to another disk",
                   remote.name, needed / 1'000'000, folder.string(), space.available / 1'000'000);
  }
}

}  // namespace

FileDescriptor open_in_cache(const fs::path& path, int flags) {
  fs::create_directories(path.parent_path());
  return FileDescriptor(
      static_cast<int>(checked_io(::open(path.c_str(), flags | O_CREAT | O_CLOEXEC, 0666), path)));
}

void download_blob(Repository& repository, const RemoteFile& remote, const fs::path& blob,
                   const std::function<void(uint64_t)>& report) {
  const fs::path partial = blob.string() + ".incomplete";
  const FileDescriptor file = open_in_cache(partial, O_RDWR);
  const auto write = [&](uint64_t offset, std::string_view block) {
    report(offset);
    while (!block.empty()) {
      const ssize_t written = checked_io(::pwrite(file.get(), block.data(), block.size(), offset), partial);
      block.remove_prefix(written);
      offset += written;
    }
  };
  const auto complete = [&] {
    const uint64_t present = fs::file_size(partial);
    require_free_space(blob.parent_path(), remote, remote.size - present);
    repository.download(remote, present, write);
    return remote.etag.size() != 2 * kSha256Bytes || sha256_of(file, partial) == remote.etag;
  };

  // What an earlier run left may be the damaged part, so a resumed download gets a second chance.
  const uint64_t left_over = fs::file_size(partial);
  if (left_over == 0 || left_over > remote.size || !complete()) {
    fs::resize_file(partial, 0);
    if (!complete()) {
      fs::remove(partial);
      throw RunError("{} arrived damaged: its SHA-256 is not the one that the hub states; try again",
                     remote.name);
    }
  }
  checked_io(::fsync(file.get()), partial);
  fs::rename(partial, blob);
}

}  // namespace wiremul
