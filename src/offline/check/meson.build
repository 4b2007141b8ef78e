check_dep = declare_dependency(
  link_with: static_library('check', files('check.c', 'names.c', 'salvage.c', 'verify.c'),
                            dependencies: offline_base_dep),
  dependencies: offline_base_dep)
