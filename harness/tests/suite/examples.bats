#!/usr/bin/env bats
# Runs the examples in the README and the docs. One that is meant to fail follows a line such as
# <!-- expect: TEXT -->, with the text that the failure must show.
load ../helpers

# extract LANGUAGE: writes each block to PAGE-LINE.LANGUAGE, and what it expects to that plus .expect.
extract() {
    awk -v language="$1" '
        /^```$/ { file = "" }
        file { print > file }
        $0 == "```" language {
            page = FILENAME
            gsub(/^.*\/|\.md$/, "", page)
            file = page "-" FNR "." language
            if (gsub(/^<!-- expect: | -->$/, "", previous) == 2) print previous > (file ".expect")
        }
        { previous = $0 }' "$SOURCE/README.md" "$SOURCE"/docs/*.md
}

@test "the Lua examples do what the docs say" {
    extract lua
    for example in *.lua; do
        echo "$example"
        if [[ -e $example.expect ]]; then
            run -1 poolproof run --out out "$example"
            says "$(cat "$example.expect")"
        else
            run -0 poolproof run --strict --out out "$example"
        fi
    done
}

@test "the C examples of the reference build and run" {
    extract c
    grep -l '^int main' ./*.c | xargs grep -l '<poolproof/' >programs
    while read -r example; do
        echo "$example"
        cc -Wall -Wextra -Werror -I"$SOURCE/reference/include" "$example" -L"$BUILD/lib" \
            -lpoolproof-reference -lhwloc -lxxhash -lze_loader -o example
        # The pages about devices need one.
        grep -qE 'poolproof/(device|stream_pool|event_pool)\.h' "$example" || ./example
    done <programs
}

# anchors PAGE: those of its headings, as GitHub makes them.
anchors() {
    sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$1"
}

@test "the docs' links lead to a page and a heading" {
    for page in "$SOURCE"/*.md "$SOURCE"/docs/*.md; do
        while IFS='#' read -r file anchor; do
            echo "$page: $file#$anchor"
            target=${page%/*}/${file:-${page##*/}}
            [[ -e $target ]]
            [[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors "$target")
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
    done
}
