migrate_sources = files('audit.c', 'batch.c', 'census.c', 'convert.c', 'crew.c', 'directory.c',
                        'job.c', 'journal.c', 'metadata.c', 'migrate.c', 'migrator.c',
                        'obstacles.c', 'overlay.c', 'own_file.c', 'split.c', 'stream.c', 'tour.c')

migrate_dep = declare_dependency(
  link_with: static_library('migrate', migrate_sources, dependencies: offline_base_dep),
  dependencies: offline_base_dep)
