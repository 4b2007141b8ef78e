migrate_dep = declare_dependency(
  link_with: static_library('migrate', files('journal.c', 'overlay.c', 'own_file.c'),
                            dependencies: offline_base_dep),
  dependencies: offline_base_dep)
