# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# Which cases can reach a file of the reference, and in what order to try them.

# reach_of FILE: the folders of scenarios/ that test it, then "-", then the others that use it.
reach_of() {
    case $1 in
    reference/thread_pool/*) echo thread_pool - session mixed ;;
    reference/session/*) echo session - mixed ;;
    reference/cache/*) echo cache - session mixed ;;
    reference/stream_pool/*) echo stream_pool - session mixed ;;
    reference/event_pool/*) echo event_pool - mixed ;;
    reference/device/*) echo stream_pool event_pool - session mixed ;;
    *) cut -d / -f 1 "$scratch/cases" | uniq | paste -s -d ' ' ;;
    esac
}

list_cases() {
    "$folder/bin/poolproof" list ${tag:+--tag "$tag"} >"$scratch/cases" ||
        give_up "could not list the cases"
    "$folder/bin/poolproof" list --tag generated >"$scratch/generated" 2>/dev/null || true
}

# cases_for FILE...: prints "STAGE<tab>ID" for each case that can reach one. The stages are the long
# programs of its own components, their other generated cases and their written ones; and then the
# generated and the written cases of the components that use it.
cases_for() {
    local file other_api=''
    # A case with an `api` calls no other's driver.
    [[ $* != reference/device/level_zero.c ]] || other_api=cuda
    [[ $* != reference/device/cuda.c && $* != reference/device/cuda_library.c ]] || other_api=level-zero
    for file; do reach_of "$file"; done | awk -v other_api="$other_api" '
        FILENAME == "-" {
            own = 1
            for (word = 1; word <= NF; word++)
                if ($word == "-") own = 0
                else reach[$word] += own
            next
        }
        FILENAME ~ /generated$/ { generated[$0]; next }
        { component = substr($0, 1, index($0, "/") - 1) }
        !(component in reach) || other_api && $0 ~ ("[[,]api=" other_api "[],]") { next }
        !reach[component] { print ($0 in generated ? 4 : 5) "\t" $0; next }
        { print ($0 in generated ? (/style=long/ ? 1 : 2) : 3) "\t" $0 }
    ' - "$scratch/generated" "$scratch/cases"
}

# filters_for: few patterns that select just the cases on standard input. A file's cases share one.
filters_for() {
    awk '
        function file_of(id) { return match(id, "^[^/]*/[^/]*/") ? substr(id, 1, RLENGTH) : id }
        FILENAME == "-" { wanted[$0]; next }
        !($0 in wanted) { partial[file_of($0)] }
        END {
            for (id in wanted) {
                pattern = file_of(id) in partial ? id : file_of(id) "*"
                if (!seen[pattern]++) print "--filter=" pattern
            }
        }
    ' - "$scratch/cases"
}
