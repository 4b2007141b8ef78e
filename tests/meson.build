if cmocka.found()
  foreach layer : ['crypto', 'arm', 'aarch64', 'volume', 'store', 'migrate', 'offline']
    subdir('unit' / layer)
  endforeach
endif
