# A sanitized extension needs ASan's library loaded first, and Python itself keeps memory to the end.
settings = ['PYTHONPATH=' + meson.project_build_root() / 'python']
if get_option('b_sanitize').contains('address')
  asan = run_command(cc.cmd_array(), '-print-file-name=libasan.so', check: true).stdout().strip()
  settings += ['LD_PRELOAD=' + asan, 'ASAN_OPTIONS=detect_leaks=0:exitcode=99']
endif
test('manual', find_program('env'), suite: 'cli', env: devices['cpu'], depends: [arr, python_package], timeout: 300,
     args: [settings, 'ARR=' + arr.full_path(), python.full_path(), pytest, files('../cli/manual_test.py')])

suites = {'cpu': ['calls', 'libraries'], 'simulator': ['calls', 'dlpack'], 'gpu': ['calls', 'dlpack', 'libraries']}
foreach device, env : devices
  foreach name : suites[device]
    test('python-' + name, find_program('env'), suite: device, env: env, depends: python_package, timeout: 300,
         args: [settings, device == 'gpu' ? 'python3' : python.full_path(), pytest, meson.current_source_dir() / name + '_test.py'])
  endforeach
endforeach
