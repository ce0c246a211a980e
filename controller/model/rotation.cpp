#include "controller/model/rotation.h"

#include <algorithm>
#include <cmath>

namespace wiremul {

Rotation::Rotation(const Rope& rope, const Heads& heads, uint32_t first_position, size_t tokens)
    : pair_distance_(rope.adjacent_pairs ? 1 : rope.frequencies.size()),
      cosines_(tokens, 2 * rope.frequencies.size() * heads.queries),
      sines_(tokens, cosines_.width()) {
  for (size_t token = 0; token < tokens; ++token) {
    for (size_t pair = 0; pair < rope.frequencies.size(); ++pair) {
      // The angle is a float, as it was in training.
      const double angle = static_cast<float>(first_position + token) * rope.frequencies[pair];
      const auto cosine = static_cast<float>(std::cos(angle) * rope.magnitude);
      const auto sine = static_cast<float>(std::sin(angle) * rope.magnitude);
      for (size_t i = rope.adjacent_pairs ? 2 * pair : pair; i < cosines_.width(); i += heads.width) {
        cosines_[token][i] = cosines_[token][i + pair_distance_] = cosine;
        sines_[token][i] = -sine;
        sines_[token][i + pair_distance_] = sine;
      }
    }
  }
}

void Rotation::apply(JobBuilder& jobs, Rows& queries, Rows& keys) const {
  if (cosines_.width() == 0) return;
  Rows query_partners = queries;
  Rows key_partners = keys;
  add_sums(jobs, queries, query_partners);
  add_sums(jobs, keys, key_partners);
  jobs.run("rope");
}

void Rotation::add_sums(JobBuilder& jobs, Rows& vectors, Rows& partners) const {
  const std::span<float> all = partners.all();
  for (auto first = all.begin(); first != all.end(); first += 2 * pair_distance_) {
    std::swap_ranges(first, first + pair_distance_, first + pair_distance_);
  }
  for (size_t token = 0; token < vectors.count(); ++token) {
    jobs.add(Role::small, vectors[token]).diagonal = {
        {vectors[token], cosines_[token].first(vectors.width())},
        {partners[token], sines_[token].first(vectors.width())}};
  }
}

}  // namespace wiremul
