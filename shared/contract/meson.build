contract = declare_dependency(
  link_with: static_library(
    'contract',
    'doorbell.cpp',
    'regions.cpp',
    'stage.cpp',
    'turns.cpp',
    dependencies: [highway, tensor, wire],
  ),
  dependencies: [tensor, wire],
)
