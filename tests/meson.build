cmocka = dependency('cmocka')
programs = meson.current_source_dir() / 'programs'

# Test executables, by name. One that is `on_devices` takes its device from $ARR_DEVICE, and runs on the CPU,
# on the simulator and on a GPU. The others run once.
on_host = {}
on_devices = {}

# A suite is one line, here or in a folder's own meson.build:
#   on_devices += {'api': executable('api_test', 'api_test.c', dependencies: [cmocka, arr_dep])}
#   on_host += {'map': executable('map_test', 'map_test.c', dependencies: [cmocka, runtime_dep])}

subdir('gen')
on_host += {'scalar': executable('scalar_test', 'scalar_test.c', dependencies: [cmocka, runtime_dep])}
on_devices += {'runtime': executable('runtime_test', 'runtime_test.c', dependencies: [cmocka, runtime_dep])}
subdir('reference')

foreach name, suite : on_host
  test(name, suite, suite: 'host', timeout: 300)
endforeach
foreach name, suite : on_devices
  test(name, suite, suite: 'cpu', env: {'ARR_DEVICE': 'cpu'}, timeout: 300)
  if is_variable('simulator_env')
    test(name, suite, suite: 'simulator', env: simulator_env, timeout: 300)
  endif
endforeach
