#include "runtime/cpu/identity.h"

#ifdef __x86_64__

#include <sys/platform/x86.h>

#define HAS(feature) CPU_FEATURE_ACTIVE(feature)

int cpu_level(void) {
    bool third = HAS(AVX2) && HAS(FMA) && HAS(F16C) && HAS(BMI1) && HAS(BMI2) && HAS(LZCNT) && HAS(MOVBE);
    return third ? BEST_LEVEL : 1;
}

/* The C library has asked the processor already, which is slow in a virtual machine. Each leaf has four
 * registers, and the second of the first leaf numbers the core. */
void pack_cpu_model(Packer *p) {
    for (unsigned index = CPUID_INDEX_1; index <= CPUID_INDEX_7_ECX_1; index++) {
        struct cpuid_feature leaf = *__x86_get_cpuid_feature_leaf(index);
        if (index == CPUID_INDEX_1) leaf.cpuid_array[1] = 0;
        PACK(p, leaf);
    }
}

#else

#include <sys/auxv.h>

int cpu_level(void) { return 1; }

void pack_cpu_model(Packer *p) {
    unsigned long features[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
    PACK(p, features);
}

#endif
