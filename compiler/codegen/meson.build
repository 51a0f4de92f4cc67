# LLVM is linked statically and its symbols are hidden, so it cannot clash with another LLVM in the process.
llvm_config = find_program('llvm-config', version: '>= 22', required: false) # such as a conda environment's
llvm_config = llvm_config.found() ? llvm_config : find_program('llvm-config-22')
llvm_parts = ['--link-static', 'nvptx', 'nativecodegen', 'passes', 'linker', 'bitreader', 'bitwriter']
llvm = {}
foreach query, parts : {'includedir': [], 'libdir': [], 'libs': llvm_parts, 'libnames': llvm_parts,
                        'system-libs': llvm_parts}
  llvm += {query: run_command(llvm_config, '--' + query, parts, check: true).stdout().split()}
endforeach
llvm_headers_dep = declare_dependency(compile_args: '-isystem' + llvm['includedir'][0])
llvm_dep = declare_dependency(
  dependencies: [llvm_headers_dep, dependency('threads')],
  link_args: ['-L' + llvm['libdir'][0], llvm['libs'], llvm['system-libs'], '-lstdc++', '-Wl,--gc-sections',
              '-Wl,--exclude-libs=' + ':'.join(llvm['libnames']),
              cc.get_supported_link_arguments('-fuse-ld=lld')])

gen_lib = static_library('gen', 'bad_alloc.cpp', 'convert.c', 'gen.c', 'memory.c', 'module.c', 'scalar.c', 'cpu/jit.c',
                         'cpu/maths.c', 'cpu/vectors.c',
                         'gpu/dump.c', 'gpu/gpu.c', 'gpu/libdevice.c', 'gpu/lines.c', 'gpu/nvptx.c',
                         c_args: '-DBUILD_TOOLKIT="@0@"'.format(get_option('cuda')),
                         dependencies: [runtime_dep, llvm_headers_dep], pic: true)
gen_dep = declare_dependency(link_with: gen_lib, dependencies: [runtime_dep, llvm_dep])

kernel_sources = files(
  'access.c',
  'element.c',
  'failure.c',
  'fold.c',
  'indices.c',
  'inverses.c',
  'kernel.c',
  'loop.c',
  'rider.c',
  'rows.c',
  'scan.c',
  'sinks.c',
  'sort.c',
  'units.c',
  'walk.c',
  'cpu/bins.c',
  'cpu/columns.c',
  'cpu/fold.c',
  'cpu/lanes.c',
  'cpu/rows.c',
  'cpu/scan.c',
  'cpu/sinks.c',
  'cpu/survey.c',
  'gpu/bin_tables.c',
  'gpu/bins.c',
  'gpu/collective.c',
  'gpu/combine.c',
  'gpu/cooperative.c',
  'gpu/filter.c',
  'gpu/lookback.c',
  'gpu/fourier.c',
  'gpu/march.c',
  'gpu/staged_scan.c',
  'gpu/stages.c',
  'gpu/ridden_rows.c',
  'gpu/packed.c',
  'gpu/pairs.c', 'gpu/panels.c',
  'gpu/quotients.c',
  'gpu/radix.c',
  'gpu/radix_passes.c',
  'gpu/scan.c',
  'gpu/segments.c',
  'gpu/slab.c',
  'gpu/sort.c',
  'gpu/staged_tiles.c',
  'gpu/strips.c',
  'gpu/tiles.c',
)
