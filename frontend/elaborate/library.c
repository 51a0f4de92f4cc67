/* The text of the library. */
#include "frontend/elaborate/library.h"

static const unsigned char arrays_text[] = {
#embed "../library/arrays.arr" suffix(, 0)
};
static const unsigned char complex_text[] = {
#embed "../library/complex.arr" suffix(, 0)
};
static const unsigned char elementwise_text[] = {
#embed "../library/elementwise.arr" suffix(, 0)
};
static const unsigned char folds_text[] = {
#embed "../library/folds.arr" suffix(, 0)
};
static const unsigned char random_text[] = {
#embed "../library/random.arr" suffix(, 0)
};
static const unsigned char sequences_text[] = {
#embed "../library/sequences.arr" suffix(, 0)
};
static const unsigned char sorting_text[] = {
#embed "../library/sorting.arr" suffix(, 0)
};

#define SOURCE(name) {"library/" #name ".arr", (const char *)name##_text, sizeof name##_text - 1}

const Source library_sources[] = {SOURCE(arrays), SOURCE(complex),   SOURCE(elementwise), SOURCE(folds),
                                  SOURCE(random), SOURCE(sequences), SOURCE(sorting),     {}};
