#pragma once

#include <libssh/libssh.h>

#include <string>

#include "shared/base/handle.h"

namespace wiremul {

using SshKey = Handle<ssh_key_struct, ssh_key_free>;

struct KeyPair {
  std::string private_key;  // As in an OpenSSH key file.
  std::string public_key;   // As in authorized_keys: "ssh-ed25519 AAAA...".
};

// A new ed25519 pair that is never written to disk.
KeyPair generate_key_pair();

// Both throw InputError for text that is no such key. The private key must have no passphrase.
SshKey import_private_key(const std::string& text);
SshKey import_public_key(const std::string& text);

std::string public_key_text(ssh_key key);
// As ssh-keygen -l prints it: "SHA256:...".
std::string fingerprint_of(ssh_key key);

}  // namespace wiremul
