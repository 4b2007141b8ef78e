sanitized = get_option('b_sanitize') != 'none'

crypto_support = static_library('crypto-support', 'support.c', dependencies: [crypto_dep, cmocka])

crypto_tests = { 'kernels': [], 'wide': [], 'stack': [] }
if openssl.found()
  crypto_tests += { 'aes_reference': [openssl] }
endif

foreach name, needs : crypto_tests
  test('crypto-' + name,
       executable('test_' + name, 'test_' + name + '.c', c_args: sanitized ? ['-DSANITIZED'] : [],
                  link_with: crypto_support, dependencies: [crypto_dep, cmocka, needs]),
       suite: 'crypto', timeout: 120)
endforeach
