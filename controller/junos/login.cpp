#include "controller/junos/login.h"

#include <fmt/format.h>
#include <libssh/callbacks.h>

#include <exception>
#include <utility>
#include <vector>

#include "controller/junos/terminal.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/netconf/ssh_keys.h"

namespace wiremul {
namespace {

constexpr size_t kMaxPasswordFile = 4096;
constexpr size_t kMaxKeyFile = 1 << 20;

std::string first_line_of(const std::filesystem::path& path) {
  std::string text = read_file(path, kMaxPasswordFile);
  text = without_byte_order_mark(text);
  text = text.substr(0, text.find_first_of("\r\n"));
  if (text.empty() || text.find('\0') != std::string::npos) {
    throw InputError("{} holds no password; put it on the first line, in UTF-8", path.string());
  }
  return text;
}

}  // namespace

// Tries one way after another on one connection.
class SshLogin::Attempt {
 public:
  Attempt(SshLogin& login, const SshSession& ssh, SshDeadline& deadline)
      : login_(login), ssh_(ssh), deadline_(deadline) {}

  void run() {
    if (login_.pinned_) {
      if (with_key(import_private_key(login_.pinned_->private_key))) return;
      throw RunError("it refused the login with our key; it must be started with that key authorized");
    }
    if (accepts([&] { return ssh_userauth_none(ssh_.get(), nullptr); })) return;
    const int methods = ssh_userauth_list(ssh_.get(), nullptr);
    std::vector<std::string_view> tried;
    if ((methods & SSH_AUTH_METHOD_PUBLICKEY) != 0) {
      if (with_identity_file() || with_agent_or_key_files()) return;
      tried.emplace_back(met_passphrase_ ? "keys (is the passphrase right?)" : "keys");
    }
    if ((methods & (SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE)) != 0) {
      if (const auto password = secret(fmt::format("Password for {}: ", ssh_.user_and_host()))) {
        if ((methods & SSH_AUTH_METHOD_PASSWORD) != 0 ? with_password(*password) : with_dialogue(*password)) {
          return;
        }
        tried.emplace_back("the password");
      }
    }
    throw RunError(
        "it refused the login as {}{}{}; check user, and identity_file, ssh-agent or password_file",
        ssh_.user_and_host(), tried.empty() ? "" : " with ", fmt::join(tried, " and "));
  }

 private:
  template <class Call>
  int exchange(Call call) {
    const int result = ssh_.finish(deadline_, "the login", SSH_AUTH_AGAIN, call);
    if (prompt_failure_) std::rethrow_exception(prompt_failure_);
    if (result == SSH_AUTH_ERROR && ssh_is_connected(ssh_.get()) == 0) {
      throw ConnectionLost("it hung up during the login: {}; check user and identity_file",
                           ssh_get_error(ssh_.get()));
    }
    return result;
  }

  template <class Call>
  bool accepts(Call call) {
    return exchange(call) == SSH_AUTH_SUCCESS;
  }

  std::optional<std::string> secret(const std::string& prompt) {
    if (login_.from_file_) return login_.from_file_;
    if (const auto known = login_.typed_.find(prompt); known != login_.typed_.end()) return known->second;
    auto typed = ask_secret(prompt);
    deadline_.restart();
    if (typed) login_.typed_[prompt] = *typed;
    return typed;
  }

  bool with_key(const SshKey& key) {
    return accepts([&] { return ssh_userauth_publickey(ssh_.get(), nullptr, key.get()); });
  }

  // It goes first, since an agent with many keys can use up the tries that a server allows.
  bool with_identity_file() {
    if (login_.entry_.identity_file.empty()) return false;
    const std::string text = read_file(login_.entry_.identity_file, kMaxKeyFile);
    ssh_key key = nullptr;
    const std::string passphrase = login_.from_file_.value_or("");
    return ssh_pki_import_privkey_base64(text.c_str(), passphrase.c_str(), nullptr, nullptr, &key) ==
               SSH_OK &&
           with_key(SshKey(key));
  }

  bool with_agent_or_key_files() {
    ssh_callbacks_struct callbacks{
        .size = sizeof callbacks, .userdata = this, .auth_function = on_passphrase};
    static ssh_callbacks_struct none{.size = sizeof none};
    const auto unset = [](ssh_session session) { ssh_set_callbacks(session, &none); };
    const std::unique_ptr<ssh_session_struct, decltype(unset)> until_return(ssh_.get(), unset);
    ssh_set_callbacks(ssh_.get(), &callbacks);
    return accepts([&] { return ssh_userauth_publickey_auto(ssh_.get(), nullptr, nullptr); });
  }

  static int on_passphrase(const char* /*prompt*/, char* buffer, size_t size, int /*echo*/, int /*verify*/,
                           void* self) {
    Attempt& attempt = *static_cast<Attempt*>(self);
    attempt.met_passphrase_ = true;
    try {
      char* path = nullptr;
      if (ssh_userauth_publickey_auto_get_current_identity(attempt.ssh_.get(), &path) != SSH_OK) return -1;
      const Handle<char, ssh_string_free_char> key_file(path);
      const auto passphrase = attempt.secret(fmt::format("Passphrase for {}: ", key_file.get()));
      if (!passphrase || passphrase->size() >= size) return -1;
      buffer[passphrase->copy(buffer, size)] = '\0';
      return 0;
    } catch (...) {
      attempt.prompt_failure_ = std::current_exception();  // It cannot pass through libssh.
      return -1;
    }
  }

  bool with_password(const std::string& password) {
    return accepts([&] { return ssh_userauth_password(ssh_.get(), nullptr, password.c_str()); });
  }

  // Keyboard-interactive, where the server asks for the password once.
  bool with_dialogue(const std::string& password) {
    bool answered = false;
    while (true) {
      deadline_.check("the login");
      const int result = exchange([&] { return ssh_userauth_kbdint(ssh_.get(), nullptr, nullptr); });
      if (result != SSH_AUTH_INFO) return result == SSH_AUTH_SUCCESS;
      const int questions = ssh_userauth_kbdint_getnprompts(ssh_.get());
      if (questions == 0) continue;
      if (questions > 1 || std::exchange(answered, true)) return false;
      ssh_userauth_kbdint_setanswer(ssh_.get(), 0, password.c_str());
    }
  }

  SshLogin& login_;
  const SshSession& ssh_;
  SshDeadline& deadline_;
  bool met_passphrase_ = false;
  std::exception_ptr prompt_failure_;
};

SshLogin::SshLogin(SwitchEntry entry, std::optional<PinnedKeys> pinned)
    : entry_(std::move(entry)), pinned_(std::move(pinned)) {
  if (!pinned_ && !entry_.password_file.empty()) from_file_ = first_line_of(entry_.password_file);
}

SshSession SshLogin::connect(SshDeadline& deadline) {
  SshSession ssh(entry_, pinned_, deadline);
  Attempt(*this, ssh, deadline).run();
  return ssh;
}

}  // namespace wiremul
