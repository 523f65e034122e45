# `poolproof check --ctest`.
# shellcheck disable=SC2016 # CMake and the tests' shells expand these
load check

# project: configures the tests on standard input, in which ${S} is the program of subjects.
project() {
    { echo 'cmake_minimum_required(VERSION 3.22)
            project(tests NONE)
            enable_testing()
            function(test name command)
              add_test(NAME ${name} COMMAND sh -c "${command}")
              if(ARGN)
                set_tests_properties(${name} PROPERTIES ${ARGN})
              endif()
            endfunction()' && cat; } >CMakeLists.txt
    cmake -G Ninja -S . -B build -DS="$SUBJECTS" >/dev/null
}

@test "each property has the effect that it has under ctest" {
    mkdir place && touch place/here
    project <<'END'
test(folder "test -e here" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/place)
test(default_folder "test -e CMakeCache.txt")
add_test(NAME environment COMMAND sh -c [[test "$A $B ${C-none} $D" = "1=2 x:y none old"]])
set_tests_properties(environment PROPERTIES ENVIRONMENT "A=1=2;B=y;C=3;D=old"
  ENVIRONMENT_MODIFICATION "B=path_list_prepend:x;C=unset:;D=set:new;D=reset:")
test(will_fail "exit 3" WILL_FAIL ON)
test(will_not_fail "true" WILL_FAIL ON)
test(will_crash "kill -SEGV $$" WILL_FAIL ON)
test(matches "echo one && echo {2} && exit 1" PASS_REGULAR_EXPRESSION "^one.{[0-9]+}")
test(does_not_match "echo d" PASS_REGULAR_EXPRESSION "x|\\d\\.")
test(forbidden "echo ERROR >&2" FAIL_REGULAR_EXPRESSION ERROR)
test(forbidden_as_meant "echo ERROR" FAIL_REGULAR_EXPRESSION ERROR WILL_FAIL ON)
test(skips_by_text "echo no GPU && false" SKIP_REGULAR_EXPRESSION "no GPU")
test(skips_by_code "exit 77" SKIP_RETURN_CODE 77)
test(disabled "false" DISABLED ON)
test(slow "sleep 100" TIMEOUT 0.3)
test(lacks_file "true" REQUIRED_FILES nothing)
add_test(NAME lacks_program COMMAND no-such-program)
END
    check 1 --ctest build
    for name in folder default_folder environment will_fail matches forbidden_as_meant; do
        gives "$name" pass
    done
    for name in will_not_fail does_not_match forbidden; do gives "$name" fail; done
    for name in skips_by_text skips_by_code disabled; do gives "$name" skip; done
    gives will_crash crash
    gives slow timeout
    gives lacks_file error
    gives lacks_program error
    # ctest itself agrees.
    run ctest --test-dir build
    says "7 tests failed out of 15"
}

@test "a pattern judges each schedule, and labels are tags" {
    project <<'END'
add_test(NAME counts COMMAND ${S} may_miscount)
set_tests_properties(counts PROPERTIES PASS_REGULAR_EXPRESSION "count is 2" LABELS "unit;fast")
test(other "false" LABELS slow)
END
    check 1 --ctest build --tag fast
    says "0 passed, 1 failed"
    says "is preempted"
    replay 1
    says "count is 1"
    check 0 --ctest build --list -- -L slow
    [ "$output" = ctest/other ]
}

@test "a fixture stands for each test that requires it, even one that runs alone" {
    project <<'END'
test(reads "grep -q written store/data && kill -0 $(cat store/server)"
  FIXTURES_REQUIRED store DEPENDS writes)
test(writes "echo written >store/data" FIXTURES_REQUIRED store)
test(opens "mkdir store && (sleep 100 & echo $! >store/server)" FIXTURES_SETUP store)
test(closes "rm -r store" FIXTURES_CLEANUP store)
test(breaks "echo no licence && false" FIXTURES_SETUP licence)
test(stranded "true" FIXTURES_REQUIRED licence)
END
    check 1 --ctest build -j 3
    for name in reads writes opens closes; do gives "$name" pass; done
    gives stranded error
    says "it needs the test breaks"
    check 0 --ctest build --filter ctest/reads
    [ ! -e build/store ]
}

@test "tests that depend on each other, share a lock or run serially never overlap" {
    project <<'END'
set(alone "mkdir busy && sleep 0.2 && rmdir busy")
test(second "test -e made" DEPENDS first)
test(first "sleep 0.2 && touch made")
test(one "${alone}" RESOURCE_LOCK device)
test(other "${alone}" RESOURCE_LOCK device)
test(serial "${alone}" RUN_SERIAL ON)
END
    check 0 --ctest build -j 5
}

@test "tests in two folders may share a name" {
    mkdir inner && echo 'add_test(NAME same COMMAND false)' >inner/CMakeLists.txt
    project <<'END'
test(same "true")
add_subdirectory(inner)
END
    check 1 --ctest build
    gives same pass
    gives "same (2)" fail
}

@test "some test must load the owner, if only for a while" {
    echo 'void *malloc(unsigned long); void lose(void) { malloc(8); }' >plug.c
    cat >host.c <<'END'
#include <dlfcn.h>
int main(int count, char **words) {
    void *library = dlopen("./libplug.so", RTLD_NOW);
    ((void (*)(void))dlsym(library, "lose"))();
    return count > 1 ? dlclose(library) : 0;
}
END
    project <<'END'
test(unrelated "true")
add_test(NAME keeps COMMAND ./host)
add_test(NAME unloads COMMAND ./host unload)
END
    cc -g -w -shared -fPIC plug.c -o build/libplug.so
    cc -g host.c -o build/host
    check 1 --ctest build --owner plug --update-baseline known
    gives unrelated pass
    says "made at lose (plug.c:1)"
    check 1 --ctest build --owner plug --exclude ctest/keeps
    gives unloads fail
    check 3 --ctest build --owner plgu --update-baseline known
    says "names no library that any test loaded"
    grep -q ctest/keeps known
    for shard in 1 2; do check 0 --ctest build --owner plgu --shard "$shard/2" --out "$shard"; done
    run -3 poolproof report 1 2 --out merged
    says "names no library that any test loaded"
}
