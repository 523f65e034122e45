# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests read these variables
# For tests that start a run in the background, with its id in $runner and its output in ./console.

# finish: waits for the runner, and leaves its status and output as `run` would.
finish() {
    status=0
    wait "$runner" || status=$?
    runner=
    output=$(<console)
    mapfile -t lines <console
}
