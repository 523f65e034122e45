# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# Draws mechanical mutants, and gives the suite's score on them.

is_mechanical() {
    [[ $1 =~ ^[a-z0-9-]+-(drop|lock|flip|bound|swap|order)-[0-9a-f]{8}$ ]]
}

# edits ARGUMENT...: runs draw.lua on the reference's library.
edits() (
    cd "$root" &&
        find reference \( -path reference/tests -o -path reference/bench \) -prune -o \
            -name '*.[ch]' -print | lua5.4 scripts/lib/mutants/draw.lua "$@"
)

set_aside() {
    grep -vE '^\s*(#|$)' "$root/harness/mutants/set-aside.txt" || true
}

reason_to_set_aside() {
    set_aside | sed -nE "s/^\s*$1\s+//p"
}

check_set_aside() {
    local name reason
    while read -r name reason; do
        [[ $reason ]] || give_up "harness/mutants/set-aside.txt gives no reason for $name"
        grep -qxF -- "$name" "$scratch/order" ||
            step "set-aside.txt names $name, which is no edit of the reference as it is now"
    done < <(set_aside)
}

# build_edits NAME...: adds each one's outcome to $scratch/builds. They are made from their .mutant
# files, so a survivor's file is what ran.
build_edits() {
    local batch
    batch=$(mktemp -d "$scratch/drawn/XXXXXX") && mkdir "$batch/any"
    edits write "$batch/any" "$@" || give_up "could not write the edits"
    cmake -DMUTANTS="$batch" -DSOURCE="$root" -DOUTPUT="$scratch" \
        -P "$root/harness/mutants/ApplyEdits.cmake" || give_up "could not make the edits"
    mv "$batch"/any/* "$scratch/drawn/all"
    in_parallel "$processors" build_edit "$@" >>"$scratch/builds"
    ! grep '^broken ' "$scratch/builds" >&2 || give_up "an edit compiles, but could not be linked"
}

builds() {
    grep -c "^$1 " "$scratch/builds" || true
}

# draw COUNT: builds the first so many of the seed's order that are mutants.
draw() {
    local order next=0 missing=$1
    mapfile -t order < <(grep -v -- -order- "$scratch/order")
    while ((missing > 0)); do
        ((next + missing <= ${#order[@]})) || give_up "the reference has fewer than $1 mutants"
        build_edits "${order[@]:next:missing}"
        next=$((next + missing)) missing=$(($1 - $(builds built)))
    done
    echo "Drew $next of ${#order[@]} edits with seed $seed: $1 are mutants," \
        "$(builds invalid) do not compile, and $(builds same) leave the object code as it was"
}

# choose NAME...: builds those edits.
choose() {
    local name
    for name; do
        grep -qxF -- "$name" "$scratch/order" ||
            give_up "the reference has no edit named $name; its function may have changed"
    done
    build_edits "$@"
    name=$(sed -nE 's/^(invalid|same) //p' "$scratch/builds")
    [[ ! $name ]] || give_up "does not compile, or leaves the object code as it was: ${name//$'\n'/ }"
}

# summarize COUNT: one that could not be judged counts against the suite.
summarize() {
    local caught survived aside summary
    caught=$(count caught) survived=$(count SURVIVED) aside=$(count aside)
    local unjudged=$(($1 - caught - survived - aside)) counted=$(($1 - aside))
    ((caught == counted)) || echo "Those that were not caught are in $out"
    summary="$caught caught, $survived survived, $aside set aside"
    ((unjudged == 0)) || summary+=", $unjudged could not be judged"
    ((counted == 0)) ||
        summary+=": $((100 * caught / counted)).$((1000 * caught / counted % 10))% of $counted"
    echo "$summary"
    ((caught == counted))
}

# score_mechanical COUNT|orders [NAME...]: of a draw or of every weaker order, or else of those named.
score_mechanical() {
    local chosen
    install_packages jq lua5.4
    cmake --build "$folder" --target product >&2 || give_up "the build failed in $folder"
    edits order "$seed" >"$scratch/order" || give_up "could not read the reference's source"
    check_set_aside
    list_cases
    learn_build
    step "Building the mutants"
    mkdir -p "$scratch/drawn/all"
    if (($# > 1)); then
        choose "${@:2}"
    elif [[ $1 == orders ]]; then
        mapfile -t chosen < <(grep -- -order- "$scratch/order")
        choose "${chosen[@]}"
    else
        draw "$1"
    fi
    mapfile -t chosen < <(sed -n 's/^built //p' "$scratch/builds" | grep -xF -f - "$scratch/order")
    step "Running them with seed $seed"
    chase "${chosen[@]}" | tee "$scratch/verdicts.txt"
    summarize ${#chosen[@]}
}
