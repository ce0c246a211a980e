ranks = declare_dependency(
  link_with: static_library(
    'ranks',
    'ranks.cpp',
    'spawned_switch.cpp',
    'team.cpp',
    dependencies: [base, config, terms],
  ),
  dependencies: base,
)
