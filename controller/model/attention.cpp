#include "controller/model/attention.h"

#include <algorithm>
#include <cmath>

#include "controller/model/norm.h"
#include "controller/model/softmax.h"

namespace wiremul {
namespace {

// One query head of one token.
struct HeadTask {
  Weights keys;
  Weights values;
  std::span<float> vector;  // The query, until the mix of values replaces it.
  Softmax softmax;          // Over the visible positions, then the sink.

  std::span<float> scores() { return std::span(softmax.values).first(keys.matrix.rows); }
};

Rows add_attention_inputs(JobBuilder& jobs, const Linear& linear, const Rows& inputs) {
  Rows outputs(inputs.count(), linear.outputs());
  for (size_t token = 0; token < inputs.count(); ++token) {
    jobs.add_projection(Role::attention_input, linear, inputs[token], outputs[token]);
  }
  return outputs;
}

Positions visible_from(uint32_t position, uint32_t window) {
  const uint32_t count = window == 0 ? position + 1 : std::min(position + 1, window);
  return {position + 1 - count, count};
}

void append_head_tasks(const Attention& attention, const Heads& heads, const LayerCache& cache,
                       Positions visible, std::span<float> queries, std::vector<HeadTask>& tasks) {
  const uint32_t group = heads.queries / heads.keys;
  for (uint32_t key_head = 0; key_head < heads.keys; ++key_head) {
    const Weights keys{cache.keys(key_head, visible)};
    const Weights values{cache.values(key_head, visible)};
    for (uint32_t head = key_head * group; head < (key_head + 1) * group; ++head) {
      HeadTask& task =
          tasks.emplace_back(HeadTask{keys, values, queries.subspan(head * heads.width, heads.width)});
      task.softmax.values.resize(visible.count + (attention.sinks.empty() ? 0 : 1));
      if (!attention.sinks.empty()) task.softmax.values.back() = attention.sinks[head];
    }
  }
}

void attend(JobBuilder& jobs, std::span<HeadTask> tasks, Lookup lookup) {
  for (HeadTask& task : tasks) jobs.add(Role::attention, task.scores()).dense = {{task.keys, task.vector}};
  jobs.run("attention scores");
  for (HeadTask& task : tasks) {
    task.softmax.add_denominator(jobs, lookup);
    jobs.add(Role::attention, task.vector).dense = {{task.values, task.scores()}};
  }
  jobs.run("attention values");
  for (HeadTask& task : tasks) scale(task.vector, task.softmax.normaliser());
}

// Replaces each query with its mix of values. Far into a text, fewer tokens' scores are held at once.
void attend_in_groups(JobBuilder& jobs, const Attention& attention, const AttentionBatch& batch,
                      const LayerCache& cache, Rows& queries) {
  std::vector<HeadTask> tasks;
  size_t scores = 0;
  for (size_t token = 0; token < queries.count(); ++token) {
    const Positions visible = visible_from(batch.first_position + token, attention.window);
    append_head_tasks(attention, batch.heads, cache, visible, queries[token], tasks);
    scores += size_t{visible.count} * batch.heads.queries;
    if (scores < kJobFloats / 4 && token + 1 < queries.count()) continue;
    attend(jobs, tasks, batch.lookup);
    tasks.clear();
    scores = 0;
  }
}

}  // namespace

void add_attention(JobBuilder& jobs, const Attention& attention, const AttentionBatch& batch,
                   const LayerCache& cache, const Rows& inputs, Rows& hidden) {
  Rows queries = add_attention_inputs(jobs, attention.query, inputs);
  Rows keys = add_attention_inputs(jobs, attention.key, inputs);
  const Rows values = add_attention_inputs(jobs, attention.value, inputs);
  jobs.run("attention input");

  if (attention.query_norm && attention.key_norm) {
    normalise(jobs, {{&*attention.query_norm, queries.all()}, {&*attention.key_norm, keys.all()}});
  }
  batch.rotation.apply(jobs, queries, keys);
  for (size_t token = 0; token < inputs.count(); ++token) {
    cache.store(batch.first_position + token, keys[token], values[token]);
  }

  scale(queries.all(), 1 / std::sqrt(static_cast<float>(batch.heads.width)));
  attend_in_groups(jobs, attention, batch, cache, queries);

  for (size_t token = 0; token < inputs.count(); ++token) {
    RealSum& sum =
        jobs.add_projection(Role::attention_output, attention.output, queries[token], hidden[token]);
    sum.diagonal.push_back({hidden[token]});
  }
  jobs.run("attention output");
}

}  // namespace wiremul
