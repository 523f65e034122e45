#!/usr/bin/env bats
# A wrong declaration of an adapter's own API is refused with its cause.
load gadgets

@test "each mistake is named" {
    while IFS='|' read -r message first second; do
        run -2 poolproof info --backend "$GADGETS" --set "$first" --set "${second:-fault=}"
        says "$message"
    done <<'CASES'
'My-Lib' cannot be the prefix|prefix=My-Lib
the prefix 'cache' is Poolproof's|prefix=cache
capability 'fifo' must be 'gadget.' and a name|capability=fifo
class 'string': there is a type of that name already|class=string
class 'ticket': there is a type of that name already|class=ticket
method 'Go': use up to 31 lower-case|name=Go
method 'echo': it is declared twice|name=echo
unknown type 'threadpool'; did you mean 'thread_pool'?|on=threadpool
`on` must name one type of object|on=integer
a class has that method already|on=ticket|name=close
method 'spare': unknown type 'integr'; did you mean 'integer'?|takes=integr
expected ',' at 'string'|takes=integer string
expected a type at the end|takes=integer,
expected ')' at the end|takes=callback(integer
a callback takes and gives only booleans|takes=callback(task)
more than the limit of 16 types|takes=task,task,task,task,task,task,task,task,task,task,task,task,task,task,task,task,task
it can give only booleans|gives=thread_pool
only a method on a thread pool or a class can close|closes=1
option 'spare': that type of object takes no options|option_on=event
it must have one type|type=integer,integer
CASES
}
