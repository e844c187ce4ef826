# Tests, checks and covers a CMake project's kernels on a runner with no GPU.
# Copy it to .github/workflows/, and make CUJIT_SOURCE the submodule or folder that holds cujit.
name: Kernels

on: [push, pull_request]

permissions:
  contents: read

env:
  CUJIT_SOURCE: third_party/cujit

jobs:
  kernels:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true

      - name: Install packages
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends cmake g++ ninja-build lcov python3-venv \
            libfmt-dev libxxhash-dev libcli11-dev nlohmann-json3-dev libdw-dev

      - name: Install CUDA from NVIDIA's wheels
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install -r "$CUJIT_SOURCE/scripts/requirements-cuda.txt"
          cuda=$(echo "$RUNNER_TEMP"/venv/lib/python3*/site-packages/nvidia/cu13)
          ln -sfn lib "$cuda/lib64"  # Where nvcc looks for the runtime.
          echo "CUDA_PATH=$cuda" >> "$GITHUB_ENV"
          echo "CMAKE_PREFIX_PATH=$RUNNER_TEMP/cujit" >> "$GITHUB_ENV"
          printf '%s\n' "$cuda/bin" "$RUNNER_TEMP/cujit/bin" >> "$GITHUB_PATH"

      - name: Reuse cujit
        id: cujit
        uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/cujit
          key: cujit-ubuntu-24.04-${{ hashFiles(format('{0}/**', env.CUJIT_SOURCE)) }}

      - name: Build cujit
        if: steps.cujit.outputs.cache-hit != 'true'
        run: |
          cmake -S "$CUJIT_SOURCE" -B "$RUNNER_TEMP/cujit-build" -G Ninja \
            -DCUJIT_BUILD_TESTS=OFF -DCUJIT_BUILD_BENCH=OFF -DCUJIT_BUILD_EXAMPLES=OFF
          cmake --build "$RUNNER_TEMP/cujit-build"
          cmake --install "$RUNNER_TEMP/cujit-build" --prefix "$RUNNER_TEMP/cujit"

      # `cujit build` keeps the PTX of whatever nvcc compiles.
      - name: Build
        run: |
          cujit build -- cmake -B build -G Ninja -DCUJIT_GPU_TEST_MODE=sim
          cujit build -- cmake --build build

      # A --budget, such as transpose:bank_conflicts=0, can go here too.
      - name: Test, check and cover
        run: |
          mkdir coverage
          cujit sim --check all --counters --coverage coverage/kernels.info \
            --report coverage/report.json -- ctest --test-dir build --output-on-failure --no-tests=error

      - name: Show the coverage
        if: ${{ !cancelled() && hashFiles('coverage/kernels.info') != '' }}
        run: |
          genhtml --branch-coverage --output-directory coverage/html coverage/kernels.info |
            grep -E '^ +(lines|functions|branches)' >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kernel-coverage
          path: coverage
