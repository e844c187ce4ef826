#!/usr/bin/env bash
# Tests `cujit sim` and cujit_add_gpu_test as a user runs them.
set -u
cujit=$1 client=$2 other_driver=$3 cmake=$4 functions=$5
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1
unset CUDA_VISIBLE_DEVICES CUJIT_DRIVER
failures=0

# expect BEHAVIOUR STATUS STDOUT_PATTERN STDERR_PATTERN COMMAND...
expect() {
  local behaviour=$1 status=$2 out_pattern=$3 err_pattern=$4 out err code
  shift 4
  out=$("$@" 2>stderr)
  code=$?
  err=$(<stderr)
  # shellcheck disable=SC2053  # The patterns are globs.
  if [[ $code != "$status" || $out != $out_pattern || $err != $err_pattern ]]; then
    printf 'FAILED: %s\n  status %s\n  stdout: %s\n  stderr: %s\n' "$behaviour" "$code" "$out" "$err"
    failures=$((failures + 1))
  fi
}

simulated='cujit GPU (simulated)'
banner='cujit sim: running on 2 simulated devices (cujit GPU, sm_80, 16 GiB)'

expect "a program is not simulated by accident" 0 "1 other" "" "$client"
expect "it wins over an RPATH, in one line" 0 "2 $simulated" "$banner" "$cujit" sim -- "$client"
expect "it wins over a full path" 0 "2 $simulated" "*" "$cujit" sim -- "$client" "$other_driver"
expect "flags describe the devices" 0 "3 NVIDIA H200 (simulated)" "*sm_90, 512 MiB*" \
  "$cujit" sim --devices=3 --profile h200 --memory 512MiB --threads 1 "$client"
expect "it nests" 0 "1 $simulated" "*" "$cujit" sim -- "$cujit" sim --devices 1 -- "$client"
echo '{"version": 1, "name": "Mine", "total_memory": 4096}' >"my profile.json"
expect "a profile is found from another folder" 0 "2 Mine (simulated)" "*" \
  "$cujit" sim --profile "my profile.json" -- env -C / "$client"
expect "calls are logged" 0 "*" "*cuInit(Flags=0) = CUDA_SUCCESS*" "$cujit" sim --log-calls -- "$client"
expect "calls can be made to fail" 1 "" "*injected*cuInit" "$cujit" sim --fail cuInit -- "$client"

expect "a GPU is preferred on request" 0 "1 other" "" \
  env CUJIT_DRIVER="$other_driver" "$cujit" sim --if-no-gpu -- "$client"
expect "what a GPU ignores is named" 0 "1 other" "*no call is made to fail" \
  env CUJIT_DRIVER="$other_driver" "$cujit" sim --if-no-gpu --fail cuInit -- "$client"
expect "with no GPU it falls back" 0 "2 $simulated" "$banner" \
  env CUJIT_DRIVER=/no/such/driver "$cujit" sim --if-no-gpu -- "$client"

expect "arguments pass as they are" 0 '<><a b><\[x,y\]><--><--help><++><info>' "*" \
  "$cujit" sim -- printf '<%s>' '' 'a b' '[x,y]' -- --help ++ info
expect "the exit status passes" 42 "" "*" "$cujit" sim -- sh -c 'exit 42'
expect "Ctrl-C stops an endless kernel" 130 "*" "*" \
  timeout --foreground --preserve-status -k 10 -s INT 0.5 "$cujit" sim -- "$client" --spin
expect "a program that ignores Ctrl-C runs on until it is ended" 143 "*" "*" "$cujit" sim -- \
  sh -c 'trap "" INT; (kill -INT $PPID; sleep 0.3; kill -TERM $PPID) & exec "$0" --spin' "$client"
expect "a missing command gives 127" 127 "" "*cannot run 'no-such-command'*" "$cujit" sim -- no-such-command
expect "a command is needed" 1 "" "*no command*" "$cujit" sim --devices 1
expect "a bad flag stops it from starting" 1 "" "*--devices*1 to 64" "$cujit" sim --devices 0 -- echo ran

mkdir -p "moved here/bin" "moved here/lib/cujit"
cp "$cujit" "moved here/bin/"
cp -P "${cujit%/*}"/../lib/libcujit.so* "moved here/lib/" 2>/dev/null
expect "a missing simulator is an error" 1 "" "*simulator is missing*" "moved here/bin/cujit" sim -- "$client"
cp -a "${cujit%/*}/../lib/cujit/sim" "moved here/lib/cujit/"
expect "it can be moved" 0 "2 $simulated" "*" "moved here/bin/cujit" sim -- "$client"

mkdir user
cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(user NONE)
enable_testing()
include([[$functions/cujit_add_gpu_test.cmake]])
add_executable(cujit::cli IMPORTED)
set_target_properties(cujit::cli PROPERTIES IMPORTED_LOCATION [[$cujit]] CUJIT_HAS_SIMULATOR TRUE)
add_executable(client IMPORTED)
set_target_properties(client PROPERTIES IMPORTED_LOCATION [[$client]])
cujit_add_gpu_test(NAME auto COMMAND client)
cujit_add_gpu_test(NAME gpu COMMAND client MODE gpu)
cujit_add_gpu_test(NAME sim COMMAND client MODE sim DEVICES 5)
cujit_add_gpu_test(NAME words COMMAND printf "<%s>" "a;b" "" "\$x" MODE sim)
cujit_add_gpu_test(NAME later COMMAND defined::later MODE sim)
add_executable(defined::later IMPORTED)
set_target_properties(defined::later PROPERTIES IMPORTED_LOCATION [[$client]])
add_custom_target(printf)
END
user_test() { CUJIT_DRIVER=$1 "${cmake%/*}/ctest" --test-dir built -V -R "^$2\$"; }
expect "a user's project configures" 0 "*" "" "$cmake" -S user -B built
expect "auto takes the GPU" 0 "*1 other*" "*" user_test "$other_driver" auto
expect "auto falls back, strictly" 0 "*--strict*2 $simulated*" "*" user_test /no/such/driver auto
expect "gpu never falls back" 0 "*1 other*" "*" user_test /no/such/driver gpu
expect "sim ignores the GPU" 0 "*5 $simulated*" "*" user_test "$other_driver" sim
expect "a test's arguments pass as they are" 0 '*<a;b><><$x>*' "*" user_test "" words
expect "a target may be defined after its test" 0 "*2 $simulated*" "*" user_test "" later
expect "a bad mode is named" 1 "*" "*auto, gpu or sim*" "$cmake" built -DCUJIT_GPU_TEST_MODE=fast

exit $((failures != 0))
