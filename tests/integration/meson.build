# Programs that the bats files use.
shared_module('faults', 'programs/faults.c', dependencies: cc.find_library('dl', required: false))
executable('forge-name', 'programs/forge_name.c', dependencies: store_dep)
