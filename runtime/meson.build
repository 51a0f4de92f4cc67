# Only the toolkit's headers are used: the driver is loaded at run time.
cuda_target = get_option('cuda') / 'targets' / host_machine.cpu_family() + '-linux' # conda-forge has only this
cuda_include = (import('fs').is_dir(cuda_target) ? cuda_target : get_option('cuda')) / 'include'
has_cuda = import('fs').is_file(cuda_include / 'cuda.h')
cuda_headers = declare_dependency(compile_args: has_cuda ? ['-isystem', cuda_include] : [])

runtime_libs = [libm, dependency('threads'), cc.find_library('dl')]
runtime_lib = static_library('runtime', 'base/arena.c', 'base/error.c', 'base/map.c', 'array.c', 'cancel.c', 'context.c',
                             'device.c', 'executor.c', 'plan.c', 'pool.c', 'scalar.c', 'steps.c', 'cpu/cpu.c', 'cpu/radix.c', 'cpu/sort.c',
                             'flow/flow.c', 'flow/inlet.c', 'flow/outlet.c', 'flow/ranks.c', 'flow/slices.c', 'flow/source.c',
                             'cpu/vendor.c', 'foreign/foreign.c', 'foreign/library.c', 'foreign/registry.c',
                             'events.c', 'profile.c', 'transfer.c', 'watch.c', 'cpu/events.c',
                             'base/jobs.c', 'built.c', 'cache.c', 'pack.c', 'cpu/identity.c', 'cpu/object.c', 'cpu/relocate.c',
                             has_cuda ? ['cuda/context.c', 'cuda/events.c', 'cuda/image.c', 'cuda/module.c', 'cuda/properties.c'] : [],
                             has_cuda ? ['cuda/blas.c', 'cuda/cuda.c', 'cuda/driver.c', 'cuda/replay.c', 'cuda/vendor.c'] : 'cuda/absent.c',
                             include_directories: includes, dependencies: [runtime_libs, cuda_headers], pic: true,
                             c_args: '-fopenmp-simd')
runtime_dep = declare_dependency(link_with: runtime_lib, include_directories: includes, dependencies: runtime_libs)
