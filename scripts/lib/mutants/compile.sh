# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# Builds a mechanical mutant with the commands that built the reference. Only the files that the edit
# changes are compiled, and CMake is not configured again.

# Notes the commands, and for each header the C files that include it.
learn_build() {
    local objects
    ninja -C "$folder" -t commands reference-backend >"$scratch/commands" ||
        give_up "mechanical mutants need a build folder that Ninja made, and $folder is not one"
    grep -qF " -c $root/reference/" "$scratch/commands" || give_up "$folder is not a build of $root"
    grep -E -- ' -o \S*/(poolproof-reference|reference-backend)\.dir/\S* -c ' "$scratch/commands" |
        grep -v /poolproof-marks/ >"$scratch/commands.plain"
    grep -E -- ' -o \S*(-instrumented-library|-twin)\.dir/\S* -c ' "$scratch/commands" \
        >"$scratch/commands.twin" || true
    mapfile -t objects < <(output_of <"$scratch/commands.plain")
    # Of each object's inputs, the first is its C file.
    ninja -C "$folder" -t deps "${objects[@]}" |
        awk '/^[^ ]/ { unit = "" } /^ .*reference\// { if (!unit) unit = $1; print unit "\n" $1 }' |
        (cd "$folder" && xargs -d '\n' realpath -m --relative-to="$root") | paste - - >"$scratch/inputs"
    mkdir -p "$scratch/originals" "$folder/mutants/mechanical"
}

# output_of: what each command on standard input makes.
output_of() {
    sed -E 's/.* -o (\S+) .*/\1/'
}

# command_for plain|twin UNIT
command_for() {
    awk -v unit="$root/$2" '$NF == unit' "$scratch/commands.$1"
}

# in_build COMMAND: a cache of objects would only fill with mutants.
in_build() {
    (cd "$folder" && CCACHE_DISABLE=1 sh -c "$1")
}

# compile plain|twin UNIT TREE OBJECT: with TREE in place of the checkout's reference/. Debug
# information would make objects differ whose code does not. A function that has lost its `return`
# is not a mutant.
compile() {
    local command
    command=$(command_for "$1" "$2" | sed -E 's/ -MD -MT \S+ -MF \S+//; s/ -o \S+ / /')
    in_build "${command//"$root/reference"/"$3"} -g0 -Wno-error -Werror=return-type -o '$4'"
}

# is_unchanged plain|twin UNIT OBJECT
is_unchanged() {
    local original=$scratch/originals/${2//\//-}.$1.o
    {
        flock 9
        [[ -e $original ]] || compile "$1" "$2" "$root/reference" "$original"
    } 9>"$original.lock"
    cmp -s "$original" "$3"
}

# link_plugin plain|twin WORK PLUGIN [MARK]: the objects in WORK take the place of the reference's.
link_plugin() {
    local work=$2 name=reference command unit object original members=()
    [[ $1 == plain ]] || name=reference.instrumented
    command=$(grep -E -- " -o (\S*/)?$name\.so " "$scratch/commands") || return
    while read -r unit; do
        object=$work/${unit//\//-}.$1.o original=$(command_for "$1" "$unit" | output_of)
        if [[ $command == *" $original "* ]]; then
            command=${command/" $original "/" $object "}
        else
            members+=("$object")
        fi
    done <"$work/units"
    # In an archive, so that their symbols are hidden as the library's are.
    ar rc "$work/$1.a" "${members[@]}"
    local new="'$3' -Wl,-rpath,'$folder/lib' -Wl,--whole-archive $work/$1.a -Wl,--no-whole-archive"
    command=${command/" -o $(output_of <<<"$command") "/" -o $new "}
    [[ ! ${4:-} ]] || command=$(sed -E "s| \S*/poolproof-marks/\S*| $4|" <<<"$command")
    in_build "$command"
}

# compile_rest plain|twin WORK: the changed units that have no such object yet.
compile_rest() {
    local unit object
    while read -r unit; do
        object=$2/${unit//\//-}.$1.o
        [[ -e $object ]] || compile "$1" "$unit" "$2/reference" "$object" || return
    done <"$2/units"
}

# link_pair WORK STEM: makes STEM.so, and STEM.instrumented.so if the reference has a twin.
link_pair() {
    local mark=''
    compile_rest plain "$1" || return
    if [[ -s $scratch/commands.twin ]]; then
        compile_rest twin "$1" || return
        mark=$1/mark.c
        link_plugin twin "$1" "$2.instrumented.so" &&
            cmake -DMARK="$mark" -DTWIN="$2.instrumented.so" \
                -P "$root/harness/backends/PoolproofMark.cmake" || return
    fi
    link_plugin plain "$1" "$2.so" "$mark"
}

# build_edit NAME: prints the name, after "built", "invalid", "same" or "broken". The edited file is
# already below $scratch/NAME, where `units` will list the C files whose code has changed.
build_edit() {
    local work=$scratch/$1 path unit object telling=plain
    # Most weaker orders are the same instructions on x86-64, but not the same calls in the twin.
    [[ $1 != *-order-* ]] || telling=twin
    path=$(sed -n 's/^--- //p' "$scratch/drawn/all/$1.mutant")
    # Links to all the other files, so that each finds an edited header in place of the original.
    cp -rsn "$root/reference" "$work"
    while read -r unit; do
        object=$work/${unit//\//-}.$telling.o
        compile $telling "$unit" "$work/reference" "$object" 2>>"$work/build.log" ||
            { echo "invalid $1" && return; }
        is_unchanged $telling "$unit" "$object" || echo "$unit" >>"$work/units"
    done < <(awk -v path="$path" '$2 == path && !seen[$1]++ { print $1 }' "$scratch/inputs")
    if [[ ! -e $work/units ]]; then
        echo "same $1"
    elif link_pair "$work" "$folder/mutants/mechanical/$1" 2>"$work/build.log"; then
        echo "built $1"
    else
        cat "$work/build.log" >&2 && echo "broken $1"
    fi
}
