foreach name : ['cancel', 'load']
  on_devices += {name: executable(name + '_test', name + '_test.c', c_args: quiet,
                                  dependencies: [fixture, dependency('threads'), cc.find_library('dl')])}
endforeach

foreach name : ['jobs', 'pack']
  on_host += {name: executable(name + '_test', name + '_test.c', c_args: quiet, dependencies: [cmocka, runtime_dep])}
endforeach

locales = custom_target(output: 'locales', command: [find_program('comma.sh'), '@OUTPUT@'], build_by_default: true)
test('settings', executable('host_test', 'host_test.c', c_args: quiet, dependencies: fixture),
     suite: 'host', depends: locales, env: {'ARR_DEVICE': 'cpu', 'LOCPATH': locales.full_path()})

# All of arr as one object, whose allocations and new threads go to the test.
wraps = []
foreach name : ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'posix_memalign', 'strdup', 'pthread_create']
  wraps += '--wrap=' + name
endforeach
failing_arr = custom_target(output: 'failing_arr.o',
                            input: [libarr.extract_all_objects(recursive: false), runtime_lib, ir_lib, compiler_lib, gen_lib,
                                    syntax_lib, builder_lib, elaborate_lib],
                            command: [find_program('ld'), '-r', '-S', wraps, '--whole-archive', '@INPUT@', '-o', '@OUTPUT@'])
faults = executable('faults_test', 'faults_test.c', failing_arr, c_args: quiet, include_directories: includes,
                    dependencies: [cmocka, runtime_libs, llvm_dep])
test('faults', faults, suite: 'cpu', env: {'ARR_DEVICE': 'cpu', 'ARR_EXACT_MEMORY': '1'}, timeout: 300)
if has_cuda
  test('faults', faults, suite: 'simulator', env: simulator_env, depends: simulator, timeout: 300)
endif
