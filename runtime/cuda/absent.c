/* Takes the place of this folder in a build without the CUDA toolkit: there are no GPUs. */
#include "runtime/device.h"

static bool refuse(Error *error) {
    return error_set(error, NOWHERE,
                     "this build of arr has no CUDA support: it was made without the toolkit");
}

int cuda_count(Error *error) { return refuse(error); }

bool cuda_describe(int index UNUSED, arr_device_info *info UNUSED, Error *error) { return refuse(error); }

Device *cuda_open(int index UNUSED, Error *error) {
    refuse(error);
    return NULL;
}
