#include "soft_switch/netconf/session.h"

#include <fmt/core.h>

#include <array>
#include <climits>

#include "shared/netconf/framing.h"
#include "soft_switch/netconf/rpc.h"

namespace wiremul {
namespace {

// Without base:1.1, so no client asks for chunked framing.
constexpr std::array kServerCapabilities = {
    "urn:ietf:params:netconf:base:1.0",
    "urn:ietf:params:netconf:capability:candidate:1.0",
    "urn:ietf:params:netconf:capability:confirmed-commit:1.0",
    "urn:ietf:params:netconf:capability:validate:1.0",
    kBaseNamespace,
    "http://xml.juniper.net/netconf/junos/1.0",
};

std::string print_message(const pugi::xml_document& document) {
  struct Writer : pugi::xml_writer {
    void write(const void* bytes, size_t size) override {
      text.append(static_cast<const char*>(bytes), size);
    }
    std::string text;
  } writer;
  document.save(writer, "", pugi::format_raw | pugi::format_no_declaration);
  return std::move(writer.text);
}

pugi::xml_parse_result parse_message(std::string_view message, pugi::xml_document& document) {
  return document.load_buffer(message.data(), message.size(), pugi::parse_default, pugi::encoding_utf8);
}

// A reply repeats its request's attributes.
void echo_attributes(pugi::xml_node rpc, pugi::xml_node reply) {
  for (const pugi::xml_attribute attribute : rpc.attributes()) {
    const std::string_view name = attribute.name();
    // In an attribute, pugixml leaves > as it is, and so could end the message early.
    if (std::string_view(attribute.value()).find("]]>") != std::string_view::npos) {
      throw syntax_error(attribute.name(), "an attribute must not contain the end of a message");
    }
    if (name != "xmlns" && name != "xmlns:junos") reply.append_copy(attribute);
  }
}

void dispatch(RpcCall call) {
  const std::string_view name = unprefixed_name(call.request);
  for (const RpcTable* table : {&configuration_rpcs(), &listing_rpcs(), &operational_rpcs()}) {
    if (const auto handler = table->find(name); handler != table->end()) return handler->second(call);
  }
  throw syntax_error(std::string(name));
}

}  // namespace

ServerSession::ServerSession(JunosDevice& device, SessionUser login, std::function<void()> hang_up)
    : device_(device), login_(std::move(login)) {
  const std::scoped_lock lock(device_.sessions_mutex);
  device_.hang_up_of_session[login_.session_id] = std::move(hang_up);
}

ServerSession::~ServerSession() {
  device_.database.leave(login_);
  const std::scoped_lock lock(device_.sessions_mutex);
  device_.hang_up_of_session.erase(login_.session_id);
}

void ServerSession::kill(int session_id) {
  if (session_id == login_.session_id) throw syntax_error("session-id", "a session cannot kill itself");
  {
    const std::scoped_lock lock(device_.sessions_mutex);
    const auto other = device_.hang_up_of_session.find(session_id);
    if (other == device_.hang_up_of_session.end()) throw syntax_error("session-id", "no such session");
    other->second();
  }
  device_.database.leave({.session_id = session_id});
}

std::string ServerSession::hello() const {
  pugi::xml_document document;
  document.append_child(pugi::node_comment).set_value(" wiremul's soft switch ");
  pugi::xml_node hello = document.append_child("hello");
  hello.append_attribute("xmlns") = kBaseNamespace;
  const pugi::xml_node capabilities = hello.append_child("capabilities");
  for (const char* capability : kServerCapabilities) add_text(capabilities, "capability", capability);
  add_text(hello, "session-id", std::to_string(login_.session_id));
  return print_message(document);
}

bool ServerSession::is_hello(std::string_view message) {
  pugi::xml_document document;
  return parse_message(message, document) && unprefixed_name(document.document_element()) == "hello";
}

std::string ServerSession::answer(std::string_view message) {
  pugi::xml_document output;
  pugi::xml_node reply = output.append_child("rpc-reply");
  reply.append_attribute("xmlns") = kBaseNamespace;
  reply.append_attribute("xmlns:junos") =
      fmt::format("http://xml.juniper.net/junos/{}/junos", kSoftJunosRelease).c_str();
  try {
    pugi::xml_document input;
    const pugi::xml_parse_result parsed = parse_message(message, input);
    const pugi::xml_node rpc = input.document_element();
    if (!parsed) throw syntax_error({}, fmt::format("syntax error: {}", parsed.description()));
    if (unprefixed_name(rpc) != "rpc") throw syntax_error(rpc.name(), "syntax error, expecting <rpc>");
    echo_attributes(rpc, reply);

    const pugi::xml_node request = rpc.first_child();
    if (const auto second = request.next_sibling()) throw syntax_error(second.name(), "expecting </rpc>");
    if (unprefixed_name(request) == "close-session") {
      device_.database.leave(login_);
      closed_ = true;
      reply.append_child("ok");
    } else if (unprefixed_name(request) == "kill-session") {
      kill(number_within(request_argument(request, "session-id").value_or(""), 1, INT_MAX));
      reply.append_child("ok");
    } else {
      dispatch({device_, login_, request, reply});
    }
  } catch (const RpcRefusal& refusal) {
    add_complaints(reply, refusal.complaints());
  }
  return print_message(output);
}

}  // namespace wiremul
