sanitized = get_option('b_sanitize') != 'none'

crypto_support = declare_dependency(
  link_with: static_library('crypto-support', 'operations.c', 'support.c',
                            dependencies: [crypto_dep, cmocka]),
  dependencies: [crypto_dep, cmocka])

crypto_tests = {
  'choice': [],
  'family': [],
  'kernels': [],
  'library': [declare_dependency(link_with: xoocrypto)],
  'stack': [declare_dependency(compile_args: sanitized ? ['-DSANITIZED'] : [])],
  'wide': [],
}
if openssl.found()
  crypto_tests += { 'aes_reference': [openssl] }
endif

foreach name, needs : crypto_tests
  test('crypto-' + name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [crypto_support, needs]),
       suite: 'crypto', timeout: 120)
endforeach

if host_machine.cpu_family() != 'x86_64' or not get_option('kernels')
  subdir_done()
endif

# Objects come before libraries on the linker's command line, so these replace the shipped ones.
crypto_variants = { '': [] }
# Only with GCC: SIMDe 0.8's types clash with Clang 19's own.
if cc.get_id() == 'gcc' and cc.has_header('simde/x86/avx512.h')
  emulated_avx512 = static_library('emulated-avx512', 'emulated_avx512.c', x86_64_tier,
                                   c_args: ['-DLANES=16', '-DEMULATE_AVX512', '-mssse3', '-Wno-psabi'],
                                   override_options: ['optimization=1', 'debug=false', 'b_sanitize=none'],
                                   include_directories: includes, build_by_default: false)
  crypto_variants += { '-avx512': emulated_avx512.extract_all_objects(recursive: false) }
  foreach name : ['family', 'kernels', 'wide']
    test('crypto-' + name + '-avx512',
         executable('test_' + name + '-avx512', 'test_' + name + '.c',
                    objects: crypto_variants['-avx512'], dependencies: crypto_support),
         suite: 'crypto', timeout: 120)
  endforeach
else
  message('Without GCC and SIMDe, the AVX-512 kernels are tested only if this CPU can run them')
endif

valgrind = find_program('valgrind', required: false)
if valgrind.found() and cc.has_header('valgrind/memcheck.h') and not sanitized
  foreach suffix, objects : crypto_variants
    test('crypto-constant_time' + suffix, valgrind,
         args: ['--quiet', executable('test_constant_time' + suffix, 'test_constant_time.c',
                                      '../../../crypto/bytes.c', c_args: '-DCRYPTO_VALGRIND',
                                      objects: objects, dependencies: crypto_support)],
         suite: 'crypto', timeout: 120)
  endforeach
elif not sanitized
  warning('valgrind is missing, so constant time is not tested')
endif
