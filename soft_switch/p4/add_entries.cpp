#include "soft_switch/p4/add_entries.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "soft_switch/p4/add_entries.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "shared/switchml/entries-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::switchml::HWY_NAMESPACE {

void add_vectors(std::byte* HWY_RESTRICT sums, const std::byte* HWY_RESTRICT entries, size_t count) {
  for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
    store_entries(hn::Add(load_entries(sums, at), load_entries(entries, at)), sums, at);
  }
}

}  // namespace wiremul::switchml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul::switchml {

HWY_EXPORT(add_vectors);

void add_entries(std::byte* sums, const std::byte* entries, size_t count) {
  HWY_DYNAMIC_DISPATCH(add_vectors)(sums, entries, count);
}

}  // namespace wiremul::switchml
#endif
