#!/usr/bin/env bats
# Scenario files as people save them, and the modules beside them.
load ../helpers

@test "a byte-order mark, a shebang line and CRLF change nothing" {
    local body=$'local pp = require("poolproof")\npp.scenario("a", { run = function(t) t:equal([[x\ny]], 1) end })\n'
    printf '\n%s' "$body" >clean.lua
    printf '\xef\xbb\xbf#!/usr/bin/env lua\n%s' "$body" | sed 's/$/\r/' >saved.lua
    for name in clean saved; do
        run -1 poolproof run --out out $name.lua
        says 'expected 1, got "x\ny"'
        says "$name.lua:3"
    done
}

@test "require finds a module beside the file, on any thread, in any folder" {
    local folder='mes scénarios; ?'
    mkdir -p "$folder/lib"
    printf '\xef\xbb\xbfreturn 42\r\n' >"$folder/lib/answer.lua"
    scenario "$folder/é.lua" <<'LUA'
pp.scenario("asks", { run = function(t)
  t:equal(t:spawn(function() return (require("lib.answer")) end):join(), 42)
  t:equal((require("lib.answer")), 42)
  t:check(select(2, pcall(require, "absent")):find("; ?/absent.lua", 1, true))
end })
LUA
    run -0 poolproof run --out out "$folder/é.lua"
}

@test "a file that cannot be a scenario file says why" {
    echo 'return 1' >empty.lua
    echo 'local x = = 1' >syntax.lua
    echo 'return 1' | iconv -t UTF-16 >wide.lua
    truncate -s 65M large.lua
    echo 'os.exit(0)' >exits.lua
    echo 'local all, big = {}, ("x"):rep(1e6) for i = 1, 1e9 do all[i] = big .. i end' >eats.lua
    run -1 poolproof run --out out empty.lua syntax.lua wide.lua large.lua exits.lua eats.lua
    says "empty.lua declares no scenario"
    says "syntax.lua:1: unexpected symbol"
    says "wide.lua is UTF-16"
    says "large.lua is larger than the limit of 64 MiB"
    says "os.exit cannot end a scenario"
    says "eats.lua used more than the limit of 512 MiB"
    says "0 passed, 6 failed"
}
