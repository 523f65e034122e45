#!/usr/bin/env bats
# poolproof_add_backend(... INSTRUMENT ...) on libraries as projects really lay them out.
load ../helpers

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix
    cmake --install "$BUILD" --prefix "$PREFIX" >/dev/null
}

setup() {
    mkdir -p "$BATS_TEST_TMPDIR/my project"/{lib/more,other} && cd "$BATS_TEST_TMPDIR/my project" || return
}

# part FILE NAME [EXPRESSION]: a source whose function NAME writes to memory.
part() {
    echo "int seen_$2; void $2(void) { seen_$2 += ${3:-1}; }" >"$1"
}

# project NAME...: an adapter that calls these functions, and a build that standard input ends.
project() {
    {
        printf 'void %s(void);\n' "$@"
        echo '__attribute__((visibility("default"))) void pp_backend_open(void) {'
        printf '%s();\n' "$@"
        echo '}'
    } >adapter.c
    {
        echo 'cmake_minimum_required(VERSION 3.13)
            project(Mine C)
            set(CMAKE_POSITION_INDEPENDENT_CODE ON)
            find_package(Poolproof REQUIRED)'
        cat
    } >CMakeLists.txt
}

build() {
    cmake -B "the build" -G "${1:-Ninja}" -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build "the build" --target mine-backend --parallel 2
}

# instrumented NAME...: each function is instrumented in the twin, and plain in the plug-in.
instrumented() {
    for name; do
        objdump --disassemble="$name" "the build/mine.instrumented.so" | grep -q __tsan_write ||
            { echo "$name is not instrumented" && return 1; }
    done
    [[ $(nm "the build/mine.so") != *__tsan* ]]
}

@test "a library of another folder is instrumented, however its sources were named" {
    part lib/first.c first
    part "lib/second part.c" second
    part lib/absolute.c absolute
    part lib/chosen.c chosen
    part lib/also.c also
    part lib/more/nested.c nested
    part other/late.c late
    part lib/template.c generated
    part lib/configured.in configured
    part lib/special.c special SPECIAL
    part lib/flagged.c flagged "FROM_FOLDER + FROM_FLAGS + FROM_LATER"
    echo '#error never compiled' | tee lib/rejected.c >lib/included.c
    cat >lib/CMakeLists.txt <<'CMAKE'
add_compile_definitions(FROM_FOLDER=1)
string(APPEND CMAKE_C_FLAGS " -DFROM_FLAGS=1")
add_custom_command(OUTPUT made.c COMMAND cp ${CMAKE_CURRENT_SOURCE_DIR}/template.c made.c VERBATIM)
configure_file(configured.in configured.c)
add_library(lib STATIC first.c "second part.c" ${CMAKE_CURRENT_SOURCE_DIR}/absolute.c made.c
  "$<$<BOOL:ON>:chosen.c;also.c>" $<$<BOOL:OFF>:rejected.c> configured.c special.c flagged.c included.c)
set_source_files_properties(special.c PROPERTIES COMPILE_DEFINITIONS SPECIAL=2)
set_source_files_properties(included.c PROPERTIES HEADER_FILE_ONLY ON)
add_library(Mine::lib ALIAS lib)
add_subdirectory(more)
CMAKE
    echo 'target_sources(lib PRIVATE nested.c)' >lib/more/CMakeLists.txt
    echo 'target_sources(lib PRIVATE late.c)
        target_compile_definitions(lib PRIVATE FROM_LATER=1)' >other/CMakeLists.txt
    names=(first second absolute chosen also nested late generated configured special flagged)
    project "${names[@]}" <<'CMAKE'
add_subdirectory(lib)
poolproof_add_backend(mine SOURCES adapter.c INSTRUMENT Mine::lib)
add_subdirectory(other)
CMAKE
    for generator in Ninja "Unix Makefiles"; do
        rm -rf "the build"
        build "$generator"
        instrumented "${names[@]}"
    done
}

@test "object libraries are instrumented: named, listed or linked" {
    for name in named listed linked own; do part lib/$name.c $name; done
    echo 'void pp_backend_open(void) {}' >lib/unused.c
    cat >lib/CMakeLists.txt <<'CMAKE'
foreach(name named listed linked unused)
  add_library(${name} OBJECT ${name}.c)
endforeach()
add_library(Mine::named ALIAS named)
add_library(lib STATIC own.c $<TARGET_OBJECTS:listed>)
target_link_libraries(lib PRIVATE linked)
CMAKE
    project named listed linked own <<'CMAKE'
add_subdirectory(lib)
poolproof_add_backend(mine SOURCES adapter.c $<$<BOOL:OFF>:$<TARGET_OBJECTS:unused>>
  INSTRUMENT Mine::named lib)
CMAKE
    build
    instrumented named listed linked own
}

@test "libraries that use each other are instrumented in any order" {
    part low.c low
    echo 'void low(void); int seen; void high(void) { seen++; low(); }' >high.c
    project high <<'CMAKE'
add_library(low STATIC low.c)
add_library(high STATIC high.c)
target_link_libraries(high PRIVATE low)
poolproof_add_backend(mine SOURCES adapter.c INSTRUMENT low high)
CMAKE
    build
    instrumented low high
}

@test "a library that is only a binary is refused, with where it belongs" {
    project unused <<'CMAKE'
add_library(binary STATIC IMPORTED)
poolproof_add_backend(mine SOURCES adapter.c INSTRUMENT binary)
CMAKE
    run -1 cmake -B build -DCMAKE_PREFIX_PATH="$PREFIX"
    [[ $output =~ under[[:space:]]+LIBRARIES ]]
}
