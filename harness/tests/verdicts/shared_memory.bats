#!/usr/bin/env bats
# What a trial creates in /dev/shm goes with it, and nothing else does.
load one_step

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    NAME=poolproof-test-$$-$BATS_TEST_NUMBER
    echo mine >"/dev/shm/$NAME-old"
    # Exclusive creation fails if an earlier trial's file is still there.
    ABOVE='
#define NAME "'$NAME'"
static void create_files(void) {
    char pattern[] = "/dev/shm/" NAME "-XXXXXX";
    int folder = open("/dev/shm", O_RDONLY), object = shm_open("/" NAME, O_CREAT | O_EXCL | O_RDWR, 0600);
    CHECK(object >= 0);
    close(object);
    sem_close(sem_open(NAME, O_CREAT, 0600, 0));
    close(mkstemp(pattern));
    close(openat(folder, NAME "-at", O_CREAT | O_WRONLY, 0600));
    CHECK(rename("/dev/shm/" NAME "-at", "/dev/shm/" NAME "-renamed") == 0);
    CHECK(mkdir("/dev/shm/" NAME "-folder", 0700) == 0);
    fclose(fopen("/dev/shm/" NAME "-folder/file", "w"));
    close(creat("/dev/shm/" NAME "-creat", 0600));
    close(shm_open(NAME "-old", O_CREAT | O_RDWR, 0600));
    close(folder);
}'
}

teardown() {
    rm -rf /dev/shm/*"$NAME"*
}

only_the_old_file_is_left() {
    [ "$(echo /dev/shm/*"$NAME"*)" = "/dev/shm/$NAME-old" ]
}

@test "the files go after a pass, each fault point and each schedule" {
    backend c <<<'static int once; if (!once++) create_files(); munmap(mmap(0, 1, 0, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1);'
    gives pass 'sweep = { "mmap" }, explore = 20,'
    only_the_old_file_is_left
}

@test "they go after a crash, a timeout and a kill of the trial or its worker" {
    local ending
    for ending in 'abort();' 'pause();' 'raise(9);' 'kill(getppid(), 9); pause();'; do
        HEADERS=signal backend c <<<"create_files(); fclose(fopen(\"made\", \"w\")); $ending"
        run ! gives pass 'timeout = 0.3,'
        rm made
        only_the_old_file_is_left
    done
}

@test "those made as the backend loads last as long as its worker" {
    local loading=' __attribute__((constructor)) static void load(void) {
        char name[99];
        sprintf(name, NAME "-%d", getpid());
        close(shm_open(name, O_CREAT | O_RDWR, 0600));
        kept = strdup(name); }'
    ABOVE+=$loading backend c <<<'int object = shm_open(kept, O_RDWR, 0); CHECK(object >= 0); close(object);'
    gives pass 'explore = 3,'
    only_the_old_file_is_left
}

@test "an explored program's files go after each schedule" {
    ABOVE+=' int main(void) { create_files(); }' backend c </dev/null
    cc -w -D_GNU_SOURCE -x c step.src -o program
    run -0 poolproof explore --schedules 5 -- ./program
    only_the_old_file_is_left
}
