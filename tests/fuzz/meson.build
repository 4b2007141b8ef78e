foreach name, layer : {'config': volume_dep, 'name': store_dep, 'vector': cli_dep}
  executable('fuzz-' + name, 'fuzz_' + name + '.c', dependencies: layer,
             link_args: '-fsanitize=fuzzer')
endforeach
