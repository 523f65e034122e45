# A small checkout for scripts/mutants, whose reference only works out a number: 9. Its scenarios read
# that as ANSWER. The named mutant `sample` gives 4.
# shellcheck disable=SC2154 # bats sets it

make_checkout() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p reference/{cache,tests} harness/mutants/cache build/{bin,mutants}
    cp -r "$SOURCE/scripts" .
    cp "$SOURCE/harness/mutants/ApplyEdits.cmake" harness/mutants
    printf '%s\n' 'static inline int clamp(int n) {' 'return n < 9 ? n : 9;' '}' >reference/cache/clamp.h
    printf '%s\n' '#include "clamp.h"' 'int calls;' 'int answer(int n) {' 'calls++;' 'n *= 3;' \
        'return clamp(n);' '}' >reference/cache/answer.c
    echo 'void test(void) { left_out(); }' >reference/tests/test.c
    cat >adapter.c <<'END'
#include <poolproof/backend.h>
#include <stdio.h>
#include <stdlib.h>
int answer(int);
pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend sample = {.size = sizeof sample, .version = PP_BACKEND_VERSION, .name = "x"};
    char text[16];
    sprintf(text, "%d", ANSWER);
    setenv("ANSWER", text, 1);
    *backend = &sample;
    return PP_BACKEND_OK;
}
END
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(Sample C)
add_compile_options(-O2 -fPIC -I$SOURCE/harness/include)
add_library(poolproof-reference STATIC reference/cache/answer.c)
add_library(reference-backend MODULE adapter.c)
target_compile_options(reference-backend PRIVATE "-DANSWER=answer(4)")
target_link_libraries(reference-backend poolproof-reference)
set_target_properties(reference-backend PROPERTIES PREFIX "" OUTPUT_NAME reference)
add_library(mutant-sample MODULE adapter.c)
target_compile_options(mutant-sample PRIVATE -DANSWER=4)
set_target_properties(mutant-sample PROPERTIES PREFIX "" OUTPUT_NAME mutants/sample)
add_custom_target(product DEPENDS reference-backend)
add_custom_target(mutant-edits)
END
    cmake -B build -G Ninja >/dev/null
    echo sample >build/mutants/buildable.txt
    cat >build/bin/poolproof <<END
#!/bin/sh
command=\$1 && shift
case "\$*" in *.lua) ;; *) set -- "\$@" "\$BATS_TEST_TMPDIR/suite" ;; esac
exec "$BUILD/bin/poolproof" "\$command" --backend "$PWD/build/reference.so" "\$@"
END
    chmod +x build/bin/poolproof
}

setup_file() {
    make_checkout
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    : >"$BATS_FILE_TMPDIR/harness/mutants/set-aside.txt"
    printf 'fault: None.\nclause: cache.hit\n' >"$BATS_FILE_TMPDIR/harness/mutants/cache/sample.mutant"
}

mutants() {
    POOLPROOF_BUILD=$BATS_FILE_TMPDIR/build "$BATS_FILE_TMPDIR/scripts/mutants" --seed 1 "$@"
}

# add_case FILE BODY [FIELDS]: BODY knows whether the answer is `right`. When it is not, the case
# adds its file and style to `faced`.
add_case() {
    mkdir -p "suite/${1%/*}"
    scenario "suite/$1.lua" <<END
pp.scenario("case", { ${3:-} run = function(t, p)
  local right = os.getenv("ANSWER") == "9"
  if not right then
    io.open("$PWD/faced", "a"):write("$1 ", p.style or "written", "\n"):close()
  end
  $2
end })
END
}

# faced LINE...: these are the cases that ran on a wrong answer, in order.
faced() {
    diff <(uniq faced) <(printf '%s\n' "$@")
}

# shellcheck disable=SC2034 # for the tests
GENERATED='tags = { "generated" }, matrix = { style = { "races", "long" } },'
