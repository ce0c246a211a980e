allreduce_parts = [
  static_library(
    'allreduce',
    'exchange.cpp',
    'membership.cpp',
    'shared_link.cpp',
    'socket_link.cpp',
    'tensors.cpp',
    'worker.cpp',
    dependencies: base,
  ),
  static_library(
    'allreduce_kernels',
    'kernels.cpp',
    cpp_args: simd_args,
    include_directories: root,
    dependencies: highway,
    override_options: simd_options,
  ),
]

allreduce = declare_dependency(link_with: allreduce_parts, dependencies: [switchml_wire, contract])

# It takes the doorbell as source, because the rest of the contract would bring the tensor decoders along.
import('pkgconfig').generate(
  shared_library(
    'wiremul-allreduce',
    '../shared/contract/doorbell.cpp',
    link_whole: allreduce_parts,
    dependencies: switchml_wire,
    version: meson.project_version(),
    install: true,
  ),
  description: 'All-reduce with a switch as the adder, on the SwitchML wire format',
)
install_headers('include/wiremul/allreduce.h', subdir: 'wiremul')
