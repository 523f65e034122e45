# shellcheck disable=SC2154 # helpers.bash sets BUILD
load "${BASH_SOURCE[0]%/*}/../helpers"

SIMULATOR=$BUILD/lib/poolproof/simulator
# shellcheck disable=SC2034 # for the tests
mapfile -t APIS < <(basename -s -routes.so "$BUILD"/tests/*-routes.so)

needs_cuda() {
    [[ -e $SIMULATOR/libcuda.so.1 ]] || skip "built without the CUDA Toolkit's headers"
}

needs_scheduler() {
    ! grep -q '^POOLPROOF_SANITIZE:STRING=.' "$BUILD/CMakeCache.txt" ||
        skip "sanitizer builds have no scheduler"
}

# on DRIVER ARG...: `poolproof run`, with the simulator standing in if DRIVER is system.
on() {
    local stand_in=()
    [[ $1 == sim ]] ||
        stand_in=("LD_LIBRARY_PATH=$SIMULATOR" "ZE_ENABLE_ALT_DRIVERS=$SIMULATOR/libze_simulator.so")
    env "${stand_in[@]}" poolproof run --out out --driver "$@"
}

# body FIELDS: makes case.lua of standard input, as the body of a scenario that has `driver`.
body() {
    {
        echo "pp.scenario('case', { needs = { 'driver' }, $1 run = function(t, p)"
        echo "local driver = t:driver()"
        cat
        echo "end })"
    } | scenario case.lua
}

# routes API DRIVER FIELDS ARG...: makes and closes one stream of the routes backend.
routes() {
    echo 't:stream_registry():close()' | body "matrix = { api = { '$1' } }, $3"
    on "$2" case.lua --strict --backend "$BUILD/tests/$1-routes.so" "${@:4}"
}
