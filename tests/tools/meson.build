executable('copy_npy', 'copy_npy.cpp', dependencies: checkpoint)
executable('decode_checkpoint', 'decode_checkpoint.cpp', cpp_args: simd_args, dependencies: [checkpoint, highway])
executable('wiremul-reference', 'reference_main.cpp', dependencies: cli, override_options: 'optimization=3')
executable('resolve_model', 'resolve_model.cpp', dependencies: hub)
