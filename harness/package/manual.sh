#!/usr/bin/env bash
# Usage: manual.sh POOLPROOF OUTPUT
#
# Writes the man page. Its commands and options come from the program's own --help.
set -euo pipefail
poolproof=$1

describe_commands() {
    local command
    for command in $("$poolproof" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
        "$poolproof" "$command" --help | sed -E '
            s/\\/\\e/g
            s/-/\\-/g
            s/^[Uu]sage: (.*)/.SS "\1"/
            s/^  ([^ ].*[^ ])  +(.*)/.TP\n.B "\1"\n\\\&\2/
            s/^$/.PP/' | sed '/^\.SS/{n;d}' | sed '/^\.PP$/{N;s/^\.PP\n\.TP/.TP/}'
    done
}

describe_commands | sed -e "s/@VERSION@/$("$poolproof" --version)/" -e '/@COMMANDS@/{r /dev/stdin' \
    -e 'd}' "$(dirname "$0")/manual.1.in" >"$2"
