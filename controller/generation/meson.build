generation = declare_dependency(
  link_with: static_library('generation', 'generation.cpp', 'stop_strings.cpp', dependencies: [model, tokenizer]),
  dependencies: [model, tokenizer],
)
