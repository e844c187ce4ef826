# Set-up shared by the scripts here; they source it. It installs only what is missing, and says so.
# shellcheck shell=bash

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${CUJIT_BUILD_DIR:-$root/build}")
venv=$build/venv
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Nothing that is built or tested here may reach the user's fleet.
unset CUJIT_CACHE_REMOTE CUJIT_CACHE_SECRET

say() { printf '==> %s\n' "$*" >&2; }

# need_packages PACKAGE...: Debian's or Ubuntu's.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "Not Debian or Ubuntu; assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | sort -u) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_wheels NAME [PIP_OPTION...]: what scripts/requirements-NAME.txt lists, in the build folder's
# environment.
need_wheels() {
  local list=$root/scripts/requirements-$1.txt
  local installed=$venv/requirements-$1.txt
  cmp -s "$list" "$installed" && return
  need_packages python3 python3-venv
  say "Installing into $venv: $(grep -v '^#' "$list" | xargs)"
  [[ -x $venv/bin/python ]] || python3 -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}" -r "$list"
  cp "$list" "$installed"
}

# need_wheels_in FOLDER NAME: the same, but in a folder of their own, where nothing else finds them.
need_wheels_in() {
  local list=$root/scripts/requirements-$2.txt
  cmp -s "$list" "$1/requirements.txt" && return
  need_wheels test
  say "Installing into $1: $(grep -v '^#' "$list" | xargs)"
  rm -rf "$1"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps \
    --target "$1" -r "$list"
  cp "$list" "$1/requirements.txt"
}

# Sets CUDA_PATH to a CUDA 13 toolkit, or else to NVIDIA's wheels. CUJIT_USE_WHEELS=1 forces those.
need_cuda() {
  local folder nvcc
  nvcc=$(command -v nvcc || true)
  for folder in "${CUDA_PATH:-}" "${CUDA_HOME:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda; do
    if [[ -z ${CUJIT_USE_WHEELS:-} && -n $folder && -f $folder/include/nvrtc.h ]] &&
      grep -qs 'define CUDA_VERSION 13' "$folder/include/cuda.h"; then
      export CUDA_PATH=$folder
      return
    fi
  done
  say "No CUDA 13 toolkit here; using NVIDIA's wheels"
  need_wheels cuda
  CUDA_PATH=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/nvidia/cu13
  export CUDA_PATH
}

need_build_tools() {
  need_packages g++ cmake ninja-build libfmt-dev libxxhash-dev libcli11-dev nlohmann-json3-dev \
    libhiredis-dev libssl-dev libdw-dev libstb-dev
  need_cuda
}

need_test_tools() {
  need_build_tools
  # redis-tools has the server's program, without the service that redis-server would start.
  need_packages libgtest-dev libgmock-dev libbenchmark-dev libdlpack-dev python3 python3-dev \
    libopenmpi-dev openmpi-bin libeigen3-dev libglm-dev redis-tools lcov \
    llvm-19-dev zlib1g-dev libzstd-dev ocl-icd-opencl-dev
  need_wheels test
  need_wheels headers --no-deps
  need_wheels_in "$build/nvrtcs" nvrtcs
}

# configure CMAKE_ARGUMENT...
configure() {
  local generator=(-G Ninja)
  [[ ! -f $build/CMakeCache.txt ]] || generator=()
  cmake -S "$root" -B "$build" "${generator[@]}" --log-level=NOTICE \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
}
