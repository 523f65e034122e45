#!/usr/bin/env bats
# Which mechanical edits there are, and how they are drawn.
load ../helpers

draw() {
    lua5.4 "$SOURCE/scripts/lib/mutants/draw.lua" "$@" <<<code.c
}

# edits_of KIND: what each such edit makes of code.c, without its first line, white space or comments.
edits_of() {
    local copy
    mkdir -p mutants/any
    draw write mutants/any
    cmake -DMUTANTS="$PWD/mutants" -DSOURCE="$PWD" -DOUTPUT="$PWD/copies" \
        -P "$SOURCE/harness/mutants/ApplyEdits.cmake"
    for copy in copies/code-"$1"-*/code.c; do
        sed '1d; s|/\*.*\*/||; s|//.*||' "$copy" | tr -d ' \n' && echo
    done | sort
}

are() {
    diff - <(printf '%s\n' "$@" | sort)
}

@test "statements end where C says, whatever is in comments, literals and brackets" {
    cat >code.c <<'END'
struct s { int x; } table[] = {{1}}, *other = &(struct s){2}; void f(void) {
    a("; \" }", /* ; } */
      ')'); // b();
    b((struct s){1});
}
END
    edits_of drop | are 'b((structs){1});}' "a(\";\\\"}\",')');}"
    edits_of swap | are "b((structs){1});a(\";\\\"}\",')');}"
}

@test "a statement inside another is dropped without changing what the rest belongs to" {
    printf '%s\n' 'void f(void) {' 'if (x) a(); else LIST_FOREACH(i, l) do b(); while (y);' '}' >code.c
    edits_of drop | are '}' 'if(x){}elseLIST_FOREACH(i,l)dob();while(y);}' 'if(x)a();else{}}' \
        'if(x)a();elseLIST_FOREACH(i,l){}}' 'if(x)a();elseLIST_FOREACH(i,l)do{}while(y);}'
}

@test "no swap crosses a label or a directive, and a macro's definition is left alone" {
    printf '%s\n' 'void f(void) {' 'a();' "#define M(n) \\" 'n < 1;' 'ALL(M)' 'b();' 'end:' 'c();' '}' >code.c
    edits_of swap | are 'a();#defineM(n)\n<1;b();ALL(M)end:c();}'
    [[ -z $(compgen -G 'mutants/any/*-flip-*') ]]
}

@test "comparisons are flipped and moved by one, but not shifts or arrows" {
    printf '%s\n' 'int f(void) {' 'return p->a << 1 >= b == c;' '}' >code.c
    edits_of flip | are 'returnp->a<<1<b==c;}' 'returnp->a<<1>=b!=c;}'
    edits_of bound | are 'returnp->a<<1>b==c;}'
}

@test "each order is weakened by one step, named or not, and each fence is dropped" {
    printf '%s\n' 'void f(void) {' 'atomic_store(x, atomic_load_explicit(y, memory_order_acquire));' \
        '}' 'void g(void) { atomic_thread_fence(o); atomic_init(x, 0); }' >code.c
    local g='voidg(void){atomic_thread_fence(o);atomic_init(x,0);}'
    edits_of order | are \
        "atomic_store_explicit(x,atomic_load_explicit(y,memory_order_acquire),memory_order_release);}$g" \
        "atomic_store(x,atomic_load_explicit(y,memory_order_relaxed));}$g" \
        'atomic_store(x,atomic_load_explicit(y,memory_order_acquire));}voidg(void){1;atomic_init(x,0);}'
}

@test "a lock goes with each of its own unlocks" {
    printf '%s\n' 'void f(void) {' 'm_lock(a); m_lock(b);' 'if (x) m_unlock(a);' 'm_unlock(b);' \
        'm_unlock(a);' 'm_lock(a);' '}' >code.c
    edits_of lock | are 'm_lock(b);if(x){}m_unlock(b);m_lock(a);}' \
        'm_lock(a);if(x)m_unlock(a);m_unlock(a);m_lock(a);}'
}

@test "an edit of a line that is repeated fits its own place" {
    printf '%s\n' 'void f(void) {' 'a();' '' 'b();' '' 'a();' '}' >code.c
    edits_of drop | are 'b();a();}' 'a();a();}' 'a();b();}'
    grep -q '^fault: code.c:6, in f, drop: .a();.$' mutants/any/*
}

@test "a name outlasts comments, layout and other functions, but not a change to its own" {
    echo 'void f(void) { a(); }' >code.c
    local name
    name=$(draw order 1)
    printf '%s\n' 'void g(void) { a(); }' 'void f(void) {' '/* Why. */ a( );' '}' >code.c
    draw order 1 | grep -qx "$name"
    echo 'void f(void) { a(); b(); }' >code.c
    run -0 draw order 1
    never_says "$name"
}

@test "the seed alone decides the order, and each edit is as likely to come first" {
    echo 'void f(void) { a(); b(x == y); }' >code.c
    [[ $(draw order 7) == "$(draw order 7)" ]]
    for seed in {1..200}; do draw order "$seed" | sed -n 1p; done | sort | uniq -c >firsts
    awk '$1 >= 30 && $1 <= 70 { fair++ } END { exit fair != 4 }' firsts
}

@test "source that cannot be read is an error that names its line" {
    printf '%s\n' 'void f(void) {' 'a()' '}' >code.c
    run -2 draw order 1
    says "code.c:2: expected a ;"
}
