test(
  'tokenizer',
  executable('tokenizer_test', 'tokenizer_test.cpp', 'utf8_test.cpp', dependencies: [gtest, tokenizer]),
)
