checkpoint = declare_dependency(
  link_with: static_library(
    'checkpoint',
    'json_file.cpp',
    dependencies: [base, json, tensor],
  ),
  dependencies: [base, json, tensor],
)
