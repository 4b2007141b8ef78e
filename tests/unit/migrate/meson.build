migrate_wrapped = [
  'fallocate64', 'fchmod', 'fdatasync', 'fremovexattr', 'fsetxattr', 'statx', 'fstatfs64',
  'fstatvfs64', 'fsync', 'ftruncate64', 'futimens', 'getegid', 'geteuid', 'linkat', 'openat64',
  'pthread_create', 'pwrite64', 'renameat', 'symlinkat', 'syncfs', 'unlinkat', 'utimensat', 'chmod', 'renameat2',
  'gate_close', 'gate_open', 'online_rest', 'pthread_mutex_lock', 'pthread_mutex_unlock',
  'pthread_rwlock_rdlock', 'pthread_rwlock_unlock', 'pthread_rwlock_wrlock',
]

migrate_faults = executable('test_faults', 'test_faults.c', 'disk.c', 'foreground.c', 'harness.c',
                            'image.c', 'in_use.c', 'scenarios.c', 'tree.c',
                            c_args: get_option('b_sanitize') == 'none' ? [] : ['-DSANITIZED'],
                            link_args: '-Wl,--wrap=' + ',--wrap='.join(migrate_wrapped),
                            dependencies: [tree_dep, cmocka])

foreach scenario : ['variety', 'closed', 'large', 'damaged', 'crowded', 'many-links', 'fuse',
                    'no-holes', 'online', 'online-large', 'cancel', 'cancel-large',
                    'online-variety', 'online-read-only', 'online-linked', 'online-misplaced',
                    'online-cancel', 'online-cancel-large']
  test('migrate-' + scenario, migrate_faults, args: scenario, suite: 'migrate', timeout: 300)
endforeach
