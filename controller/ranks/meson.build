ranks = declare_dependency(link_with: static_library('ranks', 'ranks.cpp', dependencies: base), dependencies: base)
