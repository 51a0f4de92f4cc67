/* The tests in a program's comments, and how their outcomes are judged. This runs nothing itself.
 *
 *     # test: [1, 2, 3]; 2 => [2, 4, 6]
 *     # test: [1, 2, 3]; [1, 2] => error: shape
 *     # kernels: 1
 *     fn scale(x: f32[n], k) = x * k
 */
#pragma once

#include "frontend/formats/tensor.h"

enum { CASE_MAX_VALUES = 64, VERDICT_SIZE = 1024 };

/* Each value is the text of an expression. */
typedef struct CaseValues {
    int count;
    const char *items[CASE_MAX_VALUES];
} CaseValues;

typedef struct Case {
    int line;            /* of the comment, from 1 */
    const char *problem; /* why the comment is no test, which fails it; if NULL, the rest is set */
    const char *function;
    CaseValues arguments, results;
    const char *error; /* the word that the message must hold; NULL where results are expected */
    int kernels;       /* the most that the GPU plan may launch; -1 for any number */
} Case;

typedef struct Cases {
    int count;
    Case *items;
    char *text; /* what the strings point into */
} Cases;

/* Fails only for lack of memory. */
bool cases_parse(const char *source, Cases *cases);
void cases_free(Cases *cases);

/* Each of these tells whether the outcome is the expected one, and if not, says why in `verdict`. */

/* `message` is the error's message alone, or NULL if the function gave `result_count` results. */
bool case_check_outcome(const Case *test, const char *message, int result_count, char verdict[VERDICT_SIZE]);

/* Result number `index`, from 0. The two may differ in type: values are compared. */
bool case_check_result(int index, const Tensor *got, const Tensor *want, char verdict[VERDICT_SIZE]);
