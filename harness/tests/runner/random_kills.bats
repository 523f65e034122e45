#!/usr/bin/env bats
load ../helpers
load ../reports/checks

@test "a run that is killed at 20 random moments and resumed has one result for each case" {
    scenario a.lua <<'END'
local numbers = {}
for n = 1, 600 do numbers[n] = n end
pp.scenario("x", { matrix = { n = numbers }, run = function(t, p)
  os.execute("sleep 0.02")
  t:check(p.n % 50 ~= 0)
end })
END
    for ((kill = 0; kill < 20; kill++)); do
        size=$(stat -c %s out/results.jsonl 2>/dev/null || echo 0)
        poolproof run a.lua -j2 --out out --resume >/dev/null 3>&- &
        # Every other kill waits for progress, so that a slow machine is not only killed in set-up.
        has_grown() { (($(stat -c %s out/results.jsonl 2>/dev/null || echo 0) > size)); }
        ((kill % 2 == 0)) || eventually has_grown
        sleep "$(printf '0.%03d' $((RANDOM % 200)))"
        kill -KILL $! || true
        wait $! || true
    done
    run -1 poolproof run a.lua -j8 --out out --resume
    says "resuming: "
    never_says "resuming: 0 "
    agrees
    same "$(statuses | sed 's/ [a-z]*$//')" "$(poolproof list a.lua | LC_ALL=C sort)"
    same "${lines[-1]}" "588 passed, 12 failed, 0 skipped"
}
