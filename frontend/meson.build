syntax_lib = static_library('syntax', 'syntax/expression.c', 'syntax/guess.c', 'syntax/habits.c', 'syntax/lexer.c',
                            'syntax/parser.c', 'syntax/statement.c', dependencies: runtime_dep, pic: true)
syntax_dep = declare_dependency(link_with: syntax_lib, dependencies: runtime_dep)

subdir('builder')

# From source text to a graph, with no LLVM.
elaborate_lib = static_library('elaborate', 'elaborate/convert.c', 'elaborate/entry.c', 'elaborate/expression.c',
                               'elaborate/function.c', 'elaborate/module.c', 'elaborate/scope.c',
                               'elaborate/signature.c', 'elaborate/statement.c', 'elaborate/library.c',
                               dependencies: [builder_dep, syntax_dep], pic: true)
elaborate_dep = declare_dependency(link_with: elaborate_lib, dependencies: [builder_dep, syntax_dep])

subdir('aot')

exports = meson.current_source_dir() / 'api/exports.map'
libarr = shared_library('arr', 'api/cached.c', 'api/control.c', 'api/graph.c', 'api/inspect.c', 'api/module.c', 'api/program.c',
                        'api/libraries.c', 'api/shorthand.c', 'api/values.c', link_whole: [aot_lib, runtime_lib], link_depends: exports,
                        link_args: ['-Wl,--version-script=' + exports, '-Wl,--gc-sections',
                                    '-Wl,-z,nodelete'], # its threads and FFTW's callback outlast a dlclose
                        dependencies: [elaborate_dep, compiler_dep], install: true, install_dir: dirs['lib'],
                        kwargs: wheel ? {} : {'version': meson.project_version()})
# All that links MPI.
mpi_dep = dependency('ompi-c', required: get_option('mpi'))
libarr_mpi = not mpi_dep.found() ? [] : shared_library('arr-mpi', 'api/mpi.c', include_directories: includes,
                                                       dependencies: mpi_dep.as_system(), install: true,
                                                       install_dir: dirs['lib'])
arr_dep = declare_dependency(link_with: libarr, include_directories: include_directories('../include'))
