tile_encoder = declare_dependency(
  link_with: static_library(
    'tile_encoder',
    'encode_tile.cpp',
    'pack_tile.cpp',
    dependencies: [highway, terms, wire],
    cpp_args: simd_args,
    override_options: simd_options,
  ),
  dependencies: [terms, wire],
)

planner = declare_dependency(
  link_with: static_library(
    'planner',
    'part_encoder.cpp',
    'part_walker.cpp',
    'payload_supply.cpp',
    'planner.cpp',
    dependencies: [dpdk_wrappers, tile_encoder],
  ),
  dependencies: dpdk_wrappers,
)
