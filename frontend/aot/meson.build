# libarr carries the runtime that it links into built libraries, so there is no file to install or to find.
runtime_c = custom_target('runtime.c', input: runtime_lib, output: 'runtime.c', capture: true,
                          command: [find_program('runtime.sh'), '@INPUT@', '@OUTDIR@/runtime.o', cc.cmd_array()])
aot_lib = static_library('aot', 'build.c', 'header.c', 'link.c', 'names.c', runtime_c,
                         c_args: '-DHAS_CUDA=@0@'.format(has_cuda.to_int()), include_directories: includes, pic: true)
