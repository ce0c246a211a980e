test(
  'checkpoint',
  executable(
    'checkpoint_test',
    'gguf_test.cpp',
    'json_file_test.cpp',
    'npy_test.cpp',
    'safetensors_test.cpp',
    dependencies: [checkpoint, gtest],
  ),
)
