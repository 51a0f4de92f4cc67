// CUB's primitives as C functions. A null `scratch` asks for its size.
#include <cub/cub.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

struct AboveHalf {
    __device__ bool operator()(float x) const { return x > 0.5f; }
};

// A linear recurrence is a scan of the maps x -> a x + b, of which only b is kept.
struct Pair {
    const float *a, *b;
    __host__ __device__ float2 operator()(int i) const { return {a[i], b[i]}; }
};

struct Compose {
    __device__ float2 operator()(float2 p, float2 q) const { return {p.x * q.x, q.x * p.y + q.y}; }
};

struct Second {
    __host__ __device__ float operator()(float2 p) const { return p.y; }
};

extern "C" {

int cub_cumsum(void *scratch, size_t &bytes, int n, const float *x, float *out) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, n);
}

int cub_filter(void *scratch, size_t &bytes, int n, const float *x, float *out, int *count) {
    return cub::DeviceSelect::If(scratch, bytes, x, out, count, n, AboveHalf{});
}

int cub_histogram(void *scratch, size_t &bytes, int n, const int *x, int *counts) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, counts, 257, 0, 256, n);
}

int cub_sort(void *scratch, size_t &bytes, int n, const float *x, float *out) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, x, out, n);
}

int cub_recurrence(void *scratch, size_t &bytes, int n, const float *a, const float *b, float *out) {
    auto pairs = thrust::make_transform_iterator(thrust::make_counting_iterator(0), Pair{a, b});
    auto seconds = thrust::make_transform_output_iterator(out, Second{});
    return cub::DeviceScan::InclusiveScan(scratch, bytes, pairs, seconds, Compose{}, n);
}
}
