# Builds a backend around a few lines of C or C++, and runs a scenario that creates a pool.
# shellcheck disable=SC2154 # bats sets `output`
load ../helpers

setup_file() {
    cc -g -c -fPIC -I "$SOURCE/harness/include" "$BATS_TEST_DIRNAME/one_step.c" \
        -o "$BATS_FILE_TMPDIR/one_step.o"
}

# backend c|c++ [FLAG...]: builds step.so. Standard input is the body of its step.
backend() {
    local header language=$1 compiler=cc linkage=
    [ "$language" = c ] || { compiler=c++ && linkage='extern "C"'; }
    {
        for header in dlfcn fcntl malloc pthread semaphore stdio stdlib string sys/mman sys/shm \
            sys/syscall unistd ${HEADERS:-}; do
            echo "#include <$header.h>"
        done
        [ "$language" = c ] || echo "#include <new>"
        echo "#define CHECK(x) if (!(x)) abort()"
        echo "static void *volatile kept; ${ABOVE:-}"
        echo "$linkage int take_step(void) { $(cat)"
        echo "return 0; }"
    } >step.src
    $compiler -g -w -fno-builtin -D_GNU_SOURCE -shared -fPIC -x "$language" step.src -x none \
        "$BATS_FILE_TMPDIR/one_step.o" -o step.so -Wl,--no-as-needed "${@:2}"
}

# gives STATUS [FIELDS]: with FIELDS added to the scenario, and $PRELOAD preloaded.
gives() {
    scenario pool.lua <<LUA
pp.scenario("pool", { ${2:-} run = function(t) t:thread_pool({ threads = 1 }) end })
LUA
    rm -rf out
    LD_PRELOAD=${PRELOAD:-} run poolproof run pool.lua --out out --backend ./step.so
    [ "$(status_of pool/pool)" = "$1" ]
}

# replays TEXT: the last run's token fails again, and says TEXT.
replays() {
    LD_PRELOAD=${PRELOAD:-} run -1 poolproof replay "$(grep -m1 -oP 'poolproof replay \K\S+' <<<"$output")"
    says "$1"
}
