#pragma once

#include "controller/cli/session.h"
#include "controller/model/model.h"
#include "controller/tokenizer/tokenizer.h"

namespace wiremul {

// A model and its tokenizer, loaded and checked, on a session that has yet to start.
class Inference {
 public:
  explicit Inference(const InferenceOptions& options);

  Session& session() { return session_; }
  const std::string& name() const { return name_; }
  const Precision& precision() const { return precision_; }
  const Checkpoint& checkpoint() const { return checkpoint_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }
  Model& model() { return model_; }

  // The text's tokens, all of which the model knows.
  std::vector<int32_t> encode(std::string_view text) const;
  // Finishes the session, and reports the precision and who did the additions.
  void finish(Report& report, const TokenWork& work);

 private:
  Session session_;
  std::string name_;
  Preset preset_;
  Precision precision_;
  Checkpoint checkpoint_;
  Tokenizer tokenizer_;
  RoundingCalculator calculator_;
  DryRunCalculator dry_calculator_;
  Model model_;
};

}  // namespace wiremul
