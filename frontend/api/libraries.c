/* Tells which of the libraries that arr loads on first use can be had, and how to get the others. */
#include "compiler/codegen/gpu/libdevice.h"
#include "runtime/context.h"

#include <stdio.h>

#define FROM_TOOLKIT "install the CUDA toolkit, or conda-forge's "
#define ON_PATH ", with its lib folder on LD_LIBRARY_PATH"

typedef struct Search {
    Arena arena;
    SharedLibrary *library;
    const char *found;
} Search;

static void find_driver(void *env) {
    Search *s = env;
    arr_device_info gpu;
    if (cuda_count(s->arena.error) && cuda_describe(0, &gpu, s->arena.error))
        s->found = arena_printf(&s->arena, "for CUDA %d.%d", gpu.driver_version / 1000,
                                gpu.driver_version % 1000 / 10);
}

static void find_libdevice(void *env) {
    Search *s = env;
    s->found = libdevice_path(&s->arena);
    if (!s->found) error_set(s->arena.error, NOWHERE, "it is not under $CUDA_HOME or /usr/local/cuda");
}

static void find_shared(void *env) {
    Search *s = env;
    if (library_load(s->library, s->arena.error)) s->found = library_path(s->library);
}

bool arr_library_describe(int index, arr_library_info *info) {
    const struct {
        const char *name, *purpose, *remedy;
        void (*find)(void *search);
        SharedLibrary *library;
    } all[] = {
        {"driver", "GPUs", "install NVIDIA's driver", find_driver},
        {"libdevice", "maths functions on a GPU",
         FROM_TOOLKIT "cuda-nvvm-tools, and set CUDA_HOME to its folder", find_libdevice},
        {"cuFFT", "Fourier transforms on a GPU", FROM_TOOLKIT "libcufft" ON_PATH, find_shared,
         gpu_vendor.fourier_library},
        {"cuBLAS", "large matrix products on a GPU", FROM_TOOLKIT "libcublas" ON_PATH, find_shared,
         gpu_vendor.product_library},
        {"FFTW", "Fourier transforms on the CPU", "install Debian's libfftw3-dev, or conda-forge's fftw",
         find_shared, cpu_vendor.fourier_library},
        {"OpenBLAS", "large matrix products on the CPU",
         "install Debian's libopenblas0, or conda-forge's openblas", find_shared, cpu_vendor.product_library},
    };
    if (index < 0 || index >= COUNT_OF(all) || !info) return false;
    *info = (arr_library_info){all[index].name, all[index].purpose, all[index].remedy};
    Error error = {0};
    Search search = {{.error = &error}, all[index].library};
    bool needs_cuda = all[index].find != find_shared || !search.library;
    if (needs_cuda && !gpu_vendor.fourier_library) {
        cuda_count(&error);
        info->remedy = "install the CUDA toolkit, and build arr again with -Dcuda=FOLDER";
    } else {
        error_catch(&error, all[index].find, &search);
    }
    info->found = search.found;
    snprintf(info->detail, sizeof info->detail, "%s", search.found ? search.found : error.message);
    arena_free(&search.arena);
    return true;
}
