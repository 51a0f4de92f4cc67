/* The part of loading an object that depends on the processor. */
#pragma once

#include <elf.h>

/* A jump to a symbol, however far away that is. `target` is also the symbol's entry in the table of offsets.
 */
typedef struct Stub {
    uint64_t jump;
    const char *target;
} Stub;

Stub stub_to(const char *target);

/* Applies one relocation, or gives false if its kind is unknown. `near` is the symbol if that is in the
 * object, and else its stub. */
bool relocate(unsigned kind, char *place, const Stub *stub, const char *near, int64_t addend);
