migrate_sources = files('audit.c', 'batch.c', 'convert.c', 'crew.c', 'folder.c', 'job.c',
                        'journal.c', 'metadata.c', 'migrate.c', 'migrator.c', 'overlay.c',
                        'own_file.c', 'split.c', 'stream.c', 'census.c', 'walk.c')

migrate_dep = declare_dependency(
  link_with: static_library('migrate', migrate_sources, dependencies: offline_base_dep),
  dependencies: offline_base_dep)
