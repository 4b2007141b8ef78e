subdir('migrate')
subdir('check')
subdir('transfer')

offline_dep = declare_dependency(dependencies: [migrate_dep, check_dep, transfer_dep])
