cmocka = dependency('cmocka')
fs = import('fs')
programs = meson.current_source_dir() / 'programs'
list_files = ['sh', '-c', 'printf "%s\\n" "$0"/*.arr']
program_files = run_command(list_files, programs, check: true).stdout().strip().split('\n')
sample_files = run_command(list_files, meson.project_source_root() / 'samples', check: true).stdout().strip().split('\n')
algorithm_files = run_command(list_files, meson.current_source_dir() / 'algorithms', check: true).stdout().strip().split('\n')

# These are large because they choose particular kernels, which neither oracle has.
kernel_programs = ['bins', 'march', 'one_pass', 'products', 'riders', 'segments', 'sort_shapes', 'traversals']

sanitizers = get_option('b_sanitize') == 'none' ? '' : '-fsanitize=' + get_option('b_sanitize')

# Test executables, by name. One that is `on_devices` takes its device from $ARR_DEVICE, and runs on the CPU,
# on the simulator and on a GPU. The others run once.
on_host = {}
on_devices = {}

# A suite is one line, here or in a folder's own meson.build:
#   on_devices += {'api': executable('api_test', 'api_test.c', dependencies: [cmocka, arr_dep])}
#   on_host += {'map': executable('map_test', 'map_test.c', dependencies: [cmocka, runtime_dep])}

subdir('gen')
if has_cuda
  subdir('simulator')
else
  test('all', find_program('sh'), args: ['-c', 'echo there is no CUDA toolkit; exit 77'], suite: 'simulator')
endif
on_host += {'scalar': executable('scalar_test', 'scalar_test.c', dependencies: [cmocka, runtime_dep])}
on_devices += {'runtime': executable('runtime_test', 'runtime_test.c', dependencies: [cmocka, runtime_dep])}
subdir('reference')
subdir('random')
subdir('language')
subdir('devices')
subdir('foreign')
subdir('safety')
subdir('fuzz')

# Each device is a suite. scripts/test.py skips the GPU's where there is none, and a bundle holds only those.
devices = {'cpu': {'ARR_DEVICE': 'cpu'}, 'gpu': {'ARR_DEVICE': 'cuda'}}
if has_cuda
  devices += {'simulator': simulator_env}
endif
add_test_setup('default', exclude_suites: 'gpu', env: {'ARR_CACHE_MEGABYTES': '0'}, is_default: true)

foreach name, suite : on_host
  test(name, suite, suite: 'host', timeout: 300)
endforeach
foreach device, env : devices
  foreach name, suite : on_devices
    test(name, suite, suite: device, env: env, timeout: 300)
  endforeach
endforeach

foreach device, env : devices
  foreach file : program_files
    name = fs.stem(file)
    test(name, arr, args: ['test', file], suite: device, env: env, timeout: 300)
    if device == 'cpu' and name not in kernel_programs
      test(name + '-unfused', arr, args: ['test', '--unfused', file], suite: device, env: env, timeout: 300)
    endif
  endforeach
  foreach name : device == 'cpu' ? ['control', 'guards', 'indexing', 'nesting', 'scans', 'scatter'] : []
    test(name + '-in-lanes', arr, args: ['test', programs / name + '.arr'],
         suite: device, env: env + {'ARR_TUNE': 'lanes=2,lane_work=1'}, timeout: 300)
  endforeach
  # A budget of 1 is one element to a chunk, which is too many launches for the long sequences on a GPU.
  foreach name, budgets : {'passes': ['1', '100'], 'sequences': device == 'cpu' ? ['1', '3000', '1M'] : ['300K']}
    foreach budget : budgets
      test(name + '-in-' + budget, arr, args: ['test', '--memory', budget, programs / name + '.arr'],
           suite: device, env: env, timeout: 300)
    endforeach
  endforeach
  # With more threads, kernels are compiled side by side. A GPU's host has them anyway.
  if device != 'gpu'
    test('units', find_program('env'), suite: device, env: env, timeout: 300,
         args: ['OMP_NUM_THREADS=4', arr, 'test', files('algorithms/solve.arr', '../samples/logistic.arr')])
  endif
  test('built', find_program('../samples/built/run.sh'), args: [arr, sanitizers.split()], suite: device, env: env, timeout: 300)
  foreach name : device == 'gpu' ? ['folds', 'scans', 'scatter', 'sorting', 'stencils'] : ['nesting']
    test(name + '-any-size', find_program('env'), args: ['ARR_ANY_SIZE=1', arr, 'test', programs / name + '.arr'],
         suite: device, env: env, timeout: 300)
  endforeach
  test('language.md', arr, args: ['test', language_examples], suite: device, env: env, timeout: 300)
  test('samples', arr, args: ['test', sample_files, algorithm_files], suite: device, env: env, timeout: 300)
  foreach file : device == 'simulator' ? [] : sample_files
    test('run-' + fs.stem(file), arr, args: ['run', file], suite: device, env: env, timeout: 300)
  endforeach
endforeach

# Debian's NumPy and pytest are for its own Python, which need not be the first on the path.
python = find_program('/usr/bin/python3', 'python3')
ptxas = get_option('cuda') / 'bin/ptxas'
pytest = ['-B', '-m', 'pytest', '-q', '--tb=short', '-p', 'no:cacheprovider']
foreach name : ['build', 'cache', 'commands', 'foreign', 'formats', 'help', 'limits', 'media', 'outputs', 'plans',
                'prompt', 'tables']
  test(name, python, suite: 'cli', depends: [arr, locales, plugin], timeout: 300,
       args: [pytest, files('cli' / name + '_test.py')],
       env: {'ARR': arr.full_path(), 'ARR_DEVICE': 'cpu', 'PTXAS': ptxas, 'PLUGIN': plugin.full_path(),
             'CFLAGS': sanitizers, 'LOCPATH': locales.full_path()})
endforeach
against_numpy = ['streams', 'samples', 'functions']
foreach device, env : devices
  foreach name : {'cpu': against_numpy + ['lanes'], 'simulator': against_numpy, 'gpu': []}[device]
    test('numpy-' + name, find_program('env'), suite: device, env: env, depends: arr, timeout: 300,
         args: ['ARR=' + arr.full_path(), python.full_path(), pytest, files('cli' / name + '_test.py')])
  endforeach
endforeach

if mpi_dep.found()
  with_mpi = {'dependencies': [fixture, mpi_dep.as_system()], 'link_with': libarr_mpi, 'c_args': quiet}
  mpi_test = executable('mpi_test', 'language/mpi_test.c', kwargs: with_mpi)
  mpi_example = executable('mpi_example', custom_target(input: '../docs/mpi.md', output: 'mpi.c', capture: true,
                                                        command: [examples, 'c', '@INPUT@']), kwargs: with_mpi)
  foreach device : has_cuda ? ['cpu', 'simulator'] : ['cpu']
    test('numpy-ranks', find_program('env'), suite: device, env: devices[device], timeout: 300,
         depends: [arr, mpi_test, mpi_example],
         args: ['ARR=' + arr.full_path(), 'MPI_TEST=' + mpi_test.full_path(), 'MPI_EXAMPLE=' + mpi_example.full_path(),
                python.full_path(), pytest, files('cli/ranks_test.py')])
  endforeach
else
  test('numpy-ranks', find_program('sh'), args: ['-c', 'echo there is no Open MPI; exit 77'], suite: 'cpu')
endif

subdir('python')
test('install', python, suite: 'host', args: [pytest, files('install/prefix_test.py')], timeout: 300,
     env: {'BUILD': meson.project_build_root(), 'CFLAGS': sanitizers, 'ARR_DEVICE': 'cpu'})

# Last, when the simulator's tests have dumped their PTX.
test('ptxas', python, args: [files('assemble.py'), ptxas, arr, meson.project_build_root() / 'dump'],
     suite: 'host', is_parallel: false, priority: -1, timeout: 600)
