if cmocka.found()
  foreach layer : ['util', 'crypto', 'arm', 'aarch64', 'volume', 'store', 'migrate']
    subdir('unit' / layer)
  endforeach
  subdir('integration')
endif

if get_option('fuzzers')
  subdir('fuzz')
endif

subdir('trace')
