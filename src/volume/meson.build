volume_dep = declare_dependency(dependencies: [crypto_dep, sodium])
