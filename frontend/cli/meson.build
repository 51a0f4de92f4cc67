# The test comments alone, with no need of libarr.
cases_dep = declare_dependency(
  link_with: static_library('cases', 'cases.c', '../formats/tensor.c', include_directories: includes),
  include_directories: includes, dependencies: libm)

# libarr exports only its API, so the readers take their own copy of errors and arenas.
csv = cc.find_library('csv', required: false)
csv = csv.found() ? csv : subproject('libcsv').get_variable('csv_dep')
formats_libs = [cases_dep, csv, dependency('libpng'), dependency('sndfile')]
formats_dep = declare_dependency(
  link_with: static_library('formats', '../formats/layout.c', '../formats/literal.c', '../formats/npy.c',
                            '../formats/numeral.c', '../formats/output.c', '../formats/palette.c',
                            '../formats/picture.c', '../formats/rows.c', '../formats/sound.c', '../formats/table.c',
                            '../../runtime/base/arena.c', '../../runtime/base/error.c', dependencies: formats_libs),
  dependencies: formats_libs)

# An RPATH, unlike a RUNPATH, also serves the libraries that these libraries need, which a bundle carries.
cli_dep = declare_dependency(dependencies: [formats_dep, dependency('libedit')], link_args: '-Wl,--disable-new-dtags')
cli_sources = files('build.c', 'call.c', 'devices.c', 'files.c', 'inspect.c', 'main.c', 'profile.c', 'progress.c',
                    'ranks.c', 'raw.c', 'repl.c', 'run.c', 'session.c', 'sinks.c', 'support.c', 'test.c', 'usage.c',
                    '../../runtime/base/map.c')
cli_objects = syntax_lib.extract_all_objects(recursive: false)
