#include "runtime/cpu/relocate.h"

#include <string.h>

static bool put32(char *place, int64_t value) { return memcpy(place, &(uint32_t){(uint32_t)value}, 4); }
static bool put64(char *place, int64_t value) { return memcpy(place, &value, 8); }

#if defined(__x86_64__)

Stub stub_to(const char *target) { return (Stub){0x0225ff, target}; } /* jmp *2(%rip) */

bool relocate(unsigned kind, char *place, const Stub *stub, const char *near, int64_t addend) {
    switch (kind) {
    case R_X86_64_64: return put64(place, (intptr_t)stub->target + addend);
    case R_X86_64_PC32:
    case R_X86_64_PLT32: return put32(place, near - place + addend);
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: return put32(place, (const char *)&stub->target - place + addend);
    default: return false;
    }
}

#elif defined(__aarch64__)

Stub stub_to(const char *target) { return (Stub){0xd61f020058000050, target}; } /* ldr x16, .+8; br x16 */

/* Fills a field of an instruction, which the assembler left 0. */
static bool put_field(char *place, int64_t value, int bits, int shift) {
    return put32(place, *(uint32_t *)place | (value & ((1 << bits) - 1)) << shift);
}

static bool put_page(char *place, intptr_t address) {
    int64_t pages = (address >> 12) - ((intptr_t)place >> 12);
    return put_field(place, pages, 2, 29) && put_field(place, pages >> 2, 19, 5);
}

static bool put_offset(char *place, intptr_t address, int scale) {
    return put_field(place, (address & 0xfff) >> scale, 12, 10);
}

bool relocate(unsigned kind, char *place, const Stub *stub, const char *near, int64_t addend) {
    intptr_t address = (intptr_t)near + addend, entry = (intptr_t)&stub->target;
    switch (kind) {
    case R_AARCH64_ABS64: return put64(place, (intptr_t)stub->target + addend);
    case R_AARCH64_PREL32: return put32(place, address - (intptr_t)place);
    case R_AARCH64_JUMP26:
    case R_AARCH64_CALL26: return put_field(place, (address - (intptr_t)place) >> 2, 26, 0);
    case R_AARCH64_ADR_PREL_PG_HI21: return put_page(place, address);
    case R_AARCH64_ADR_GOT_PAGE: return put_page(place, entry);
    case R_AARCH64_LD64_GOT_LO12_NC: return put_offset(place, entry, 3);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return put_offset(place, address, 0);
    case R_AARCH64_LDST16_ABS_LO12_NC: return put_offset(place, address, 1);
    case R_AARCH64_LDST32_ABS_LO12_NC: return put_offset(place, address, 2);
    case R_AARCH64_LDST64_ABS_LO12_NC: return put_offset(place, address, 3);
    case R_AARCH64_LDST128_ABS_LO12_NC: return put_offset(place, address, 4);
    default: return false;
    }
}

#else
#error "arr runs on x86-64 and AArch64"
#endif
