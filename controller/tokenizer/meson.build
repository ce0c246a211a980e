tokenizer = declare_dependency(
  link_with: static_library(
    'tokenizer',
    'added_tokens.cpp',
    'bpe.cpp',
    'document.cpp',
    'folder_spec.cpp',
    'gguf_spec.cpp',
    'json_spec.cpp',
    'splitter.cpp',
    'tokenizer.cpp',
    'unicode.cpp',
    'utf8.cpp',
    'vocabulary.cpp',
    dependencies: [base, checkpoint, json, pcre2, utf8proc],
  ),
  dependencies: [base, checkpoint],
)
