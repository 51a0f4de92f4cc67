on_host += {'parser': executable('parser_test', 'parser_test.c', dependencies: [cmocka, syntax_dep])}
