project('libcsv', 'c', license: 'LGPL-2.1-or-later')
csv_dep = declare_dependency(link_with: static_library('csv', 'libcsv.c'), include_directories: '.')
