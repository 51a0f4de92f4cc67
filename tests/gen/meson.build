rig_dep = declare_dependency(
  link_with: static_library('rig', 'rig.c', 'ops.c', dependencies: [cmocka, gen_dep]), dependencies: [cmocka, gen_dep])
on_devices += {'gen': executable('gen_test', 'gen_test.c', dependencies: rig_dep)}
on_host += {'module': executable('module_test', 'module_test.c', dependencies: rig_dep,
                                 c_args: ['-DHAS_CUDA=@0@'.format(has_cuda.to_int()),
                                          '-DDAMAGED_TOOLKIT="@0@"'.format(meson.current_source_dir() / 'damaged')])}
