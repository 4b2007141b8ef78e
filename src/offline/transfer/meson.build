transfer_dep = declare_dependency(
  link_with: static_library('transfer', files('copy.c', 'overlap.c', 'properties.c', 'transfer.c'),
                            dependencies: offline_base_dep),
  dependencies: offline_base_dep)
