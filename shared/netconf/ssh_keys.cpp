#include "shared/netconf/ssh_keys.h"

#include <sstream>

#include "shared/base/error.h"

namespace wiremul {
namespace {

using SshText = Handle<char, ssh_string_free_char>;

}  // namespace

KeyPair generate_key_pair() {
  ssh_key generated = nullptr;
  if (ssh_pki_generate(SSH_KEYTYPE_ED25519, 0, &generated) != SSH_OK) {
    throw RunError("libssh cannot generate an ed25519 key");
  }
  const SshKey key(generated);
  char* text = nullptr;
  if (ssh_pki_export_privkey_base64(key.get(), nullptr, nullptr, nullptr, &text) != SSH_OK) {
    throw RunError("libssh cannot export a private key");
  }
  return {SshText(text).get(), public_key_text(key.get())};
}

SshKey import_private_key(const std::string& text) {
  ssh_key key = nullptr;
  // Without a passphrase, even an empty one, OpenSSL would ask for it on the terminal.
  if (ssh_pki_import_privkey_base64(text.c_str(), "", nullptr, nullptr, &key) != SSH_OK) {
    throw InputError("not an SSH private key without a passphrase; make one with ssh-keygen -t ed25519");
  }
  return SshKey(key);
}

SshKey import_public_key(const std::string& text) {
  std::string type_name;
  std::string base64;
  std::istringstream(text) >> type_name >> base64;
  const ssh_keytypes_e type = ssh_key_type_from_name(type_name.c_str());
  ssh_key key = nullptr;
  if (type == SSH_KEYTYPE_UNKNOWN || ssh_pki_import_pubkey_base64(base64.c_str(), type, &key) != SSH_OK) {
    throw InputError("not an SSH public key; give a line such as \"ssh-ed25519 AAAA...\" from a .pub file");
  }
  return SshKey(key);
}

std::string public_key_text(ssh_key key) {
  char* base64 = nullptr;
  if (ssh_pki_export_pubkey_base64(key, &base64) != SSH_OK) {
    throw RunError("libssh cannot export a public key");
  }
  return fmt::format("{} {}", ssh_key_type_to_char(ssh_key_type(key)), SshText(base64).get());
}

std::string fingerprint_of(ssh_key key) {
  unsigned char* hash = nullptr;
  size_t size = 0;
  if (ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) != SSH_OK) {
    throw RunError("libssh cannot hash a public key");
  }
  const SshText text(ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size));
  ssh_clean_pubkey_hash(&hash);
  if (!text) throw RunError("libssh cannot print a key's fingerprint");
  return text.get();
}

}  // namespace wiremul
