runtime_lib = static_library('runtime', 'base/arena.c', 'base/error.c', 'base/map.c', 'plan.c', 'scalar.c',
                             include_directories: includes, pic: true)
runtime_dep = declare_dependency(link_with: runtime_lib, include_directories: includes, dependencies: libm)
