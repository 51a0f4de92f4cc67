# All that arr's build needs, for systems whose packages lack LLVM 22 or the CUDA toolkit. See docs/install.md.
name: arr
channels: [conda-forge, nodefaults]
dependencies:
  - gcc=16
  - gxx=16
  - meson>=1.12
  - git
  - pkg-config
  - llvmdev=22
  - zlib
  - zstd
  - libxml2-devel
  - fftw
  - openblas
  - libpng
  - libsndfile
  - libedit
  - python>=3.11
  - numpy
  - pip
  # Without these, arr runs on the CPU alone.
  - cuda-version=13.0
  - cuda-cudart-dev
  - cuda-crt-dev_linux-64
  - cuda-nvtx-dev
  - cuda-nvvm-tools
  - libcublas-dev
  - libcufft-dev
