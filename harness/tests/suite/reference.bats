#!/usr/bin/env bats
# The shipped suite on the reference.
load ../helpers

@test "the reference passes every scenario, strictly" {
    run -0 poolproof run --strict --out "$BUILD/reports"
    echo "# ${lines[-1]}" >&3
    xmllint --noout "$BUILD/reports/junit.xml"

    # It offers everything, so a case may skip only for what this build or this machine lacks.
    local excuses='needs [0-9]+ CPUs'
    [[ -z ${POOLPROOF_SANITIZE:-} ]] || excuses+='|sanitizer'
    [[ -n ${POOLPROOF_REQUIRE_CUDA:-} ]] || excuses+='|api\.cuda'
    jq -c 'select(.status == "skip")' "$BUILD/reports/results.jsonl" >skipped
    run -1 grep -Ev "$excuses" skipped
}
