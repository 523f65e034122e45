#!/usr/bin/env bats
# scripts/slurm on a real Slurm.
load ../helpers
load cluster

export POOLPROOF=$BUILD/bin/poolproof

setup_file() {
    start_cluster
}

teardown_file() {
    stop_cluster
}

statuses() {
    jq -r 'select(.status) | .id + " " + .status' "$1/results.jsonl" | sort
}

@test "the cluster listens on the loopback address only" {
    local daemons
    daemons=$(paste -sd '|' "$CLUSTER/daemons")
    [ "$(ss -Hltnp | grep -E "pid=($daemons)," | awk '{ sub(/:[0-9]+$/, "", $4); print $4 }' | uniq)" = 127.0.0.1 ]
}

@test "four merged shards hold what one whole run does" {
    local file="it's \$(touch injected) 100%.lua" out="out 50%a"
    scenario "$file" <<'LUA'
for i = 1, 30 do
  pp.scenario("case " .. i, { run = function(t)
    if i % 7 == 0 then t:skip("a seventh") end
    t:not_equal(i % 10, 0)
  end })
end
LUA
    run -1 poolproof run --out whole "$file"
    run -1 "$SOURCE/scripts/slurm" --shards 4 --out "$out" --wait --comment 'passed on' -- "$file"
    says "23 passed, 3 failed, 4 skipped"
    diff <(statuses whole) <(statuses "$out")
    [ ! -e injected ]
    [ -f "$out/shard-4.log" ]
    [ "$(squeue --noheader --states=all --array --format=%k | grep -c 'passed on')" = 5 ]
}

@test "a shard that never runs leaves the merged run incomplete" {
    scenario few.lua <<<'for i = 1, 4 do pp.scenario("case " .. i, { run = function() end }) end'
    run -0 "$SOURCE/scripts/slurm" --shards=2 --out=out --hold -- few.lua
    [[ $output =~ shards\ as\ job\ ([0-9]+).*merge\ as\ job\ ([0-9]+) ]]
    scancel "${BASH_REMATCH[1]}_2"
    scontrol release "${BASH_REMATCH[1]}_1,${BASH_REMATCH[2]}"
    wait_until queue_is_empty
    grep -q "shard 2 of 2 missing" out/junit.xml
    grep -q "incomplete" out/merge.log
}

@test "wrong arguments submit nothing" {
    mkdir used && touch used/junit.xml
    run -2 "$SOURCE/scripts/slurm" --out used
    says "used is not empty"
    run -2 "$SOURCE/scripts/slurm" --shards 0
    says "--shards needs a whole number"
    run -2 "$SOURCE/scripts/slurm" --out fresh --compare absent
    says "no run to compare with"
    run -2 "$SOURCE/scripts/slurm" --out fresh -- --update-baseline=known
    says "overwrite each other's"
    run -2 "$SOURCE/scripts/slurm" --out fresh --partition=absent
    says "sbatch refused the array"
    queue_is_empty
}
