#include "controller/model/model.h"

#include <algorithm>
#include <stdexcept>

#include "controller/model/architectures/architectures.h"
#include "controller/model/attention.h"
#include "controller/model/feed_forward.h"
#include "controller/model/norm.h"
#include "shared/base/error.h"
#include "shared/tensor/decode.h"

namespace wiremul {
namespace {

ModelInfo describe_model(const ModelSettings& settings, const Transformer& transformer,
                         const ModelOptions& options) {
  if (options.context > transformer.trained_context) {
    throw InputError(
        "a context of {} tokens is more than the {} that the model was trained for; ask for less",
        options.context, transformer.trained_context);
  }
  if (options.average_experts && !transformer.layers.front().feed_forward.router) {
    throw InputError("this {} model has no experts to average; leave that option out",
                     settings.architecture());
  }
  std::string architecture = settings.architecture();
  std::replace(architecture.begin(), architecture.end(), '_', '-');
  return {.architecture = architecture,
          .vocabulary = transformer.head.outputs(),
          .context =
              options.context != 0 ? options.context : std::min(transformer.trained_context, kDefaultContext),
          .trained_context = transformer.trained_context,
          .layers = static_cast<uint32_t>(transformer.layers.size()),
          .width = transformer.width};
}

void look_up_row(const Matrix& table, uint32_t row, std::span<float> out) {
  decode_tile(table, {row, 1, 0, table.columns}, out.data(), out.size());
}

}  // namespace

struct Model::State {
  State(const Checkpoint& checkpoint, const ModelSettings& settings, Calculator& adder,
        const ModelOptions& chosen)
      : files(checkpoint.files),
        options(chosen),
        transformer(load_transformer(checkpoint, settings)),
        info(describe_model(settings, transformer, options)),
        cache(info.layers, transformer.heads, info.context),
        jobs(adder, info.layers) {}

  void check_tokens(std::span<const int32_t> tokens) const {
    if (tokens.size() > info.context - position) {
      throw InputError("{} tokens do not fit a context of {}; use fewer{}", position + tokens.size(),
                       info.context, info.context < info.trained_context ? ", or raise --context" : "");
    }
    for (const int32_t token : tokens) {
      if (static_cast<uint32_t>(token) >= info.vocabulary) {
        throw InputError("token {} is outside the vocabulary of {}; use the model's own tokenizer", token,
                         info.vocabulary);
      }
    }
  }

  Rows embed(std::span<const int32_t> tokens) {
    jobs.enter_layer(0);
    Rows hidden(tokens.size(), info.width);
    Rows places(tokens.size(), info.width);
    for (size_t i = 0; i < tokens.size(); ++i) {
      look_up_row(transformer.token_embedding, tokens[i], hidden[i]);
      if (!transformer.position_embedding) continue;
      look_up_row(*transformer.position_embedding, position + i, places[i]);
      jobs.add(Role::small, hidden[i]).diagonal = {{hidden[i]}, {places[i]}};
    }
    jobs.run("embedding");
    return hidden;
  }

  Rows run_batch(std::span<const int32_t> tokens) {
    const Lookup lookup = options.lookup_tables ? Lookup::table : Lookup::exact;
    const AttentionBatch batch{transformer.heads, position,
                               Rotation(transformer.rope, transformer.heads, position, tokens.size()),
                               lookup};
    Rows hidden = embed(tokens);
    for (uint32_t index = 0; index < info.layers; ++index) {
      const Layer& layer = transformer.layers[index];
      jobs.enter_layer(index);
      add_attention(jobs, layer.attention, batch, cache.layer(index),
                    normalised(jobs, layer.attention_norm, hidden), hidden);
      Rows inputs = normalised(jobs, layer.feed_forward_norm, hidden);
      if (options.average_experts) {
        add_averaged_feed_forward(jobs, layer.feed_forward, lookup, std::move(inputs), hidden);
      } else {
        add_feed_forward(jobs, layer.feed_forward, lookup, inputs, hidden);
      }
      if (observer) observer(index, hidden.all());
    }
    position += tokens.size();
    return hidden;
  }

  void predict(std::span<float> hidden, std::span<float> logits) {
    normalise(jobs, {{&transformer.final_norm, hidden}});
    for (size_t i = 0; i < hidden.size() / info.width; ++i) {
      jobs.add_projection(Role::head, transformer.head, hidden.subspan(i * info.width, info.width),
                          logits.subspan(i * info.vocabulary, info.vocabulary));
    }
    jobs.run("head");
  }

  std::vector<std::shared_ptr<const Mapping>> files;
  ModelOptions options;
  Transformer transformer;
  ModelInfo info;
  KvCache cache;
  JobBuilder jobs;
  LayerObserver observer;
  uint32_t position = 0;
};

Model::Model(const Checkpoint& checkpoint, Calculator& calculator, const ModelOptions& options)
    : state_(std::make_unique<State>(checkpoint, ModelSettings(checkpoint), calculator, options)) {
  for (const auto& file : checkpoint.files) calculator.share(file);
  calculator.share(state_->cache.mapping());
}

Model::~Model() = default;

const ModelInfo& Model::info() const { return state_->info; }

uint32_t Model::position() const { return state_->position; }

void Model::forward(std::span<const int32_t> tokens, Logits wanted, std::span<float> logits) {
  if (tokens.empty()) throw InputError("there are no tokens to run; give some text");
  state_->check_tokens(tokens);
  const size_t predictions = wanted == Logits::all ? tokens.size() : size_t{wanted == Logits::last};
  if (logits.size() < predictions * info().vocabulary) throw std::invalid_argument("no room for the logits");

  for (size_t start = 0; start < tokens.size(); start += kBatchTokens) {
    const size_t count = std::min<size_t>(kBatchTokens, tokens.size() - start);
    Rows hidden = state_->run_batch(tokens.subspan(start, count));
    if (wanted == Logits::all) state_->predict(hidden.all(), logits.subspan(start * info().vocabulary));
    if (wanted == Logits::last && start + count == tokens.size()) state_->predict(hidden[count - 1], logits);
  }
}

void Model::reset(uint32_t keep) { state_->position = std::min(state_->position, keep); }

void Model::observe(LayerObserver observer) { state_->observer = std::move(observer); }

}  // namespace wiremul
