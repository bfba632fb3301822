# make demo         solve a built-in example, and leave its picture in build/demo
# make mgnet        build the program with its classifier; TORCH=FOLDER names a LibTorch to use in place of Debian's
# make mpi          build the library and the program with MPI
# make test         run every test
# make lint         check the format and run the static analysers
# make format       rewrite the sources in the project's format
# make cuda         compile the CUDA back end, with NVIDIA's own packages from PyPI
# make portability  run the library on emulated Arm and older x86 processors; it needs micromamba
# make fuzz         run each fuzz target of the file readers for FUZZ_SECONDS, under the sanitizers
# make bench        time multirung against hypre; for its options, make bench ARGS=--help
#                   BENCH=scans times the tortuosity of real scans instead, BENCH=simulation the work of a time loop,
#                   BENCH=untuned other geometries, BENCH=matrices sparse matrices, and BENCH=ranks the solver under MPI
# make models       train the shipped models again
#
# They need GCC 16 and CMake 4.4. Each first installs the other Debian or Ubuntu packages that it lacks, unless
# INSTALL_PACKAGES=true.

INSTALL_PACKAGES ?= scripts/install-packages
JOBS ?= $(shell nproc)
BENCH ?= compare
FUZZ_SECONDS ?= 600
MAKEFLAGS += --no-print-directory

EIGEN := libeigen3-dev
FILE_FORMATS := pkg-config libcli11-dev libdeflate-dev libfmt-dev libpng-dev libtiff-dev libtomlplusplus-dev libzip-dev \
  nlohmann-json3-dev
PHOTOS := libexif-dev libjpeg-dev
MPI := libopenmpi-dev openmpi-bin
DEVELOPMENT := $(EIGEN) $(FILE_FORMATS) $(PHOTOS) $(MPI) ccache git libgtest-dev ninja-build python3-dev python3-venv
HYPRE := libhypre-dev openmpi-bin
FUZZ_TARGETS := dataset decode_array decode_matrix names read_case site

# Clang is to read the standard library of the GCC that builds the project.
GCC_LIBRARY = --gcc-install-dir=$(dir $(shell g++ -print-libgcc-file-name))

VENV := .venv/bin
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
C_FAMILY = $(call sources,'*.c' '*.h' '*.cpp' '*.hpp')

export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
export CTEST_PARALLEL_LEVEL := $(JOBS)
test cuda portability fuzz bench: export CMAKE_CXX_COMPILER_LAUNCHER := ccache
# With relative paths and the same compiler and flags, the builds and the packaging tests find each other's objects in the cache.
test cuda portability: export CCACHE_BASEDIR := $(CURDIR)
test cuda portability: export CXX := $(CXX)
test: export CXXFLAGS := -Werror
test: export MULTIRUNG_CLI := $(CURDIR)/build/ci/bin/multirung

.PHONY: demo mgnet mpi test lint format cuda portability fuzz bench models development libtorch petsc package
.NOTPARALLEL:

demo:
	$(INSTALL_PACKAGES) $(EIGEN) $(FILE_FORMATS)
	cmake --preset release
	cmake --build --preset release
	build/release/bin/multirung example electrodes --directory build/demo

mgnet: $(if $(TORCH),,libtorch)
	$(INSTALL_PACKAGES) $(EIGEN) $(FILE_FORMATS) $(PHOTOS)
	cmake --preset mgnet -DCMAKE_PREFIX_PATH='$(TORCH)'
	cmake --build --preset mgnet

mpi:
	$(INSTALL_PACKAGES) $(EIGEN) $(FILE_FORMATS) $(MPI)
	cmake --preset mpi
	cmake --build --preset mpi

test: package build-ci build-sanitize
	ctest --preset ci
	ctest --preset sanitize
	$(VENV)/pytest
	$(INSTALL_PACKAGES) python3-torch
	PYTHONPATH=/usr/lib/python3/dist-packages $(VENV)/pytest tests/python/test_torch.py tests/cli/test_cli_mgnet_torch.py

lint: .venv/ready libtorch petsc
	$(INSTALL_PACKAGES) clang-22 clang-format-22 clang-tidy-22 libomp-22-dev $(HYPRE)
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy
	clang-format-22 --dry-run --Werror $(C_FAMILY)
	cmake --preset lint -DCMAKE_CXX_FLAGS=$(GCC_LIBRARY)
	run-clang-tidy-22 -quiet -j $(JOBS) -p build/UnifiedSource '^(?!.*nanobind)'
	clang-tidy-22 --quiet bench/*_driver.cpp -- -std=c++23 $(GCC_LIBRARY) -DOMPI_SKIP_MPICXX \
	  -isystem /usr/include/hypre $$(mpicxx --showme:compile)

format: .venv/ready
	$(INSTALL_PACKAGES) clang-format-22
	$(VENV)/ruff format
	clang-format-22 -i $(C_FAMILY)

WHEELS_CUDA = $(shell echo $(CURDIR)/.venv/lib/python3*/site-packages/nvidia/cu13)
cuda: .venv/has-nvcc
	cmake --preset cuda -DCMAKE_CUDA_COMPILER=$(WHEELS_CUDA)/bin/nvcc
	cmake --build --preset cuda
	ctest --preset cuda

# CMake looks for two names that the wheels lack.
.venv/has-nvcc: .venv/ready
	$(VENV)/pip install --quiet --group cuda
	cd .venv/lib/python3*/site-packages/nvidia/cu13 && ln -sfn lib lib64 && ln -sf libcudart.so.13 lib/libcudart.so
	touch $@

# One x86 binary must choose its kernels at run time: Nehalem has no AVX, and Haswell no AVX-512.
portability: build/cross build-aarch64 build-ci
	ctest --preset aarch64
	qemu-x86_64 -cpu Nehalem build/ci/tests/c/c_api_test portable
	qemu-x86_64 -cpu Haswell,check=off build/ci/tests/c/c_api_test avx2

fuzz: .venv/ready
	$(INSTALL_PACKAGES) clang-22 libclang-rt-22-dev
	cmake -B build/fuzz -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON \
	  -DCMAKE_CXX_COMPILER=clang++-22 -DMULTIRUNG_MGNET=FILES \
	  -DCMAKE_CXX_FLAGS='$(GCC_LIBRARY) -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	cmake --build build/fuzz --target $(FUZZ_TARGETS:%=fuzz_%)
	$(VENV)/python tests/io/fuzz_seeds.py build/fuzz/corpus
	cd build/fuzz && for target in $(FUZZ_TARGETS); do \
	  tests/*/fuzz_$$target -max_total_time=$(FUZZ_SECONDS) corpus/$$target || exit; done

bench: package $(if $(filter scans,$(BENCH)),build-release) $(if $(filter ranks,$(BENCH)),build-mpi)
	$(INSTALL_PACKAGES) $(HYPRE) time
	$(VENV)/python bench/$(BENCH).py $(ARGS)

# The program is built again at the end, because it embeds them.
TRAIN = build/release/bin/multirung train
models: build-release
	$(TRAIN) --kind cycle --steps 24 -o models/cycle.model
	for kind in conv1 conv2 conv3 conv4 unet2 unet3; do $(TRAIN) --kind $$kind -o models/$$kind.model || exit; done
	for kind in conv2 unet3; do $(TRAIN) --kind $$kind --axes 3 -o models/$$kind-3d.model || exit; done
	cmake --build --preset release

development:
	$(INSTALL_PACKAGES) $(DEVELOPMENT)

build-ci: libtorch petsc
libtorch:
	$(INSTALL_PACKAGES) libtorch-dev

petsc:
	$(INSTALL_PACKAGES) libpetsc-real-dev

build/cross:
	$(INSTALL_PACKAGES) qemu-user
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge gxx_impl_linux-aarch64

build-%: development
	cmake --preset $*
	cmake --build --preset $*

# Dependency groups need pip 25.1.
.venv/ready: pyproject.toml | development
	python3 -m venv .venv
	$(VENV)/pip install --quiet 'pip>=25.1'
	$(VENV)/pip install --quiet --group dev
	touch $@

# Its GPU is emulated, so that the tests reach all but the CUDA runtime.
package: .venv/ready
	$(VENV)/pip install --quiet --no-build-isolation -C build-dir=build/python -C cmake.define.MULTIRUNG_CUDA=EMULATED \
	  -C cmake.define.MULTIRUNG_MPI=ON .
