# scripts/fuzz builds and runs these. Other builds only compile them, so that they keep up with the readers.
foreach name, reader : {'gguf': checkpoint, 'npy': checkpoint, 'safetensors': checkpoint, 'tokenizer': tokenizer}
  build_target(
    'fuzz_' + name,
    'entry.cpp',
    name + '.cpp',
    target_type: get_option('fuzz') ? 'executable' : 'static_library',
    dependencies: reader,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
