# A stand-in for the CUDA driver: see README.md. Sanitizers cannot follow its fibers, so it is built without.
simulator = shared_library('cuda', 'collectives.c', 'devices.c', 'driver.c', 'fiber.c', 'memory.c', 'scheduler.c',
                           'graphs.c', 'streams.c', 'translate.c',
                           soversion: '1', c_args: ['-O2', '-fno-sanitize=all'],
                           dependencies: [gen_dep, cuda_headers])

# And for its libraries, whose symbols have their file's name for a version.
foreach name, more : {'cufft': ['../reference/dft.c'], 'cublas': ['cublaslt.c']}
  version = cc.get_define(name.to_upper() + '_VER_MAJOR', dependencies: cuda_headers,
                          prefix: '#include <cufft.h>\n#include <cublas_v2.h>')
  shared_library(name, name + '.c', more, soversion: version, link_with: simulator,
                 link_args: '-Wl,--default-symver', dependencies: [runtime_dep, cuda_headers])
endforeach

simulator_env = environment({'ARR_DEVICE': 'cuda', 'ARR_EXACT_MEMORY': '1',
                             'ARR_DUMP': meson.project_build_root() / 'dump'})
simulator_env.prepend('LD_LIBRARY_PATH', meson.current_build_dir())

test('simulator', executable('simulator_test', 'simulator_test.c', dependencies: [rig_dep, cuda_headers]),
     suite: 'simulator', env: simulator_env, depends: simulator, timeout: 300)
