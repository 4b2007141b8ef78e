foreach name, layer : {'config': volume_dep, 'name': store_dep}
  executable('fuzz-' + name, 'fuzz_' + name + '.c', dependencies: layer,
             link_args: '-fsanitize=fuzzer')
endforeach
