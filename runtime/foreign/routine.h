/* The code from outside that a plan can call, and what each routine takes.
 *
 * A call has arrays, which are its outputs and then its inputs; numbers from the host; and a count of
 * instances, which lie one after another in each array unless the numbers say otherwise. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/scalar.h"

typedef enum Routine {
    /* Unscaled transforms of one array. The numbers are the lengths of the transformed axes, on the real
     * side. The inverse real one destroys its operand, which is therefore a second output. */
    ROUTINE_FFT,
    ROUTINE_IFFT,
    ROUTINE_RFFT,
    ROUTINE_IRFFT,

    /* output = alpha * left @ right + beta * output, with the numbers below. On a GPU a third input may stand
     * in for the second term: a bias, which is added to each row. */
    ROUTINE_PRODUCT,

    /* A registered function. The first number is a bool, whether to call it at all. Then each array has a
     * bool, whether the instances share it; its rank; and its extents. */
    ROUTINE_USER,

    /* For a run across ranks. The first gives an i64: its number is a RankQuestion. The second fills in the
     * rows of its output that other ranks have made. */
    ROUTINE_RANK,
    ROUTINE_GATHER,
} Routine;

typedef enum RankQuestion { RANK_OWN, RANK_COUNT } RankQuestion;

/* The serial number tells a program's gathers apart, so that ranks can see that they are in step. */
enum { GATHER_SERIAL, GATHER_ROWS, GATHER_ROW_SIZE, GATHER_NUMBERS };

enum { MAX_FOURIER_RANK = 3 };

/* How a factor of a product is read from a row-major matrix. */
typedef enum FactorForm { FORM_PLAIN, FORM_TRANSPOSED, FORM_ADJOINT } FactorForm;

/* In elements: where it starts, and the distances between the matrix's rows and between instances. */
enum { FACTOR_FORM, FACTOR_OFFSET, FACTOR_LEAD, FACTOR_STRIDE, FACTOR_NUMBERS };

enum {
    PRODUCT_ROWS,
    PRODUCT_COLUMNS,
    PRODUCT_DEPTH,
    PRODUCT_ALPHA, /* this and the next are c128s */
    PRODUCT_BETA,
    PRODUCT_LEFT,
    PRODUCT_RIGHT = PRODUCT_LEFT + FACTOR_NUMBERS,
    PRODUCT_NUMBERS = PRODUCT_RIGHT + FACTOR_NUMBERS,
};

typedef struct ForeignArray {
    Type type;
    int slot;
} ForeignArray;

typedef struct ForeignStep {
    Routine routine;
    const char *name; /* of the routine, or of the registered function */
    Loc loc;
    LIST(ForeignArray) arrays;
    int outputs;
    LIST(int) numbers; /* registers, as is the next */
    int batch;
} ForeignStep;
