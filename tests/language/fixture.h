/* What the tests of the C API share: a context on $ARR_DEVICE, and arrays written as text. */
#pragma once

#include <arr/arr.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern arr_context *context;
int open_context(void **state);
int close_context(void **state);

/* The value of an expression, which lasts until the context is closed. */
arr_array *value(const char *text);

/* Checks an array's type, shape and bytes against an expression's, and frees it. */
void expect_array(arr_array *array, const char *text);

/* Runs a program on the values of `arguments` ("" for a default), and checks its `results`. Both end in NULL.
 */
void expect_run(arr_program *program, const char *const *arguments, const char *const *results);

/* The last call failed, with these words in its report. */
void expect_error(const char *words);
void expect_failure(arr_program *program, const char *const *arguments, const char *words);

#define TEXTS(...) ((const char *[]){__VA_ARGS__, NULL})
#define NO_TEXTS ((const char *[]){NULL})
