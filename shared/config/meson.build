config = declare_dependency(
  link_with: static_library(
    'config',
    'cabling.cpp',
    'config.cpp',
    'spelling.cpp',
    'table_reader.cpp',
    dependencies: [wire, toml],
  ),
  dependencies: wire,
)
