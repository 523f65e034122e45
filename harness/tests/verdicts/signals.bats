#!/usr/bin/env bats
# The fault `signal`: which calls it interrupts, and what a backend may make of that.
load one_step

# waits: builds a backend of standard input, in which RETRY(call) repeats a call while it is
# interrupted, and notes how often in a line of the file `log`.
waits() {
    local above='static int tries; static const struct timespec nap = {0, 200000};
static struct timespec *soon(void) {
  static struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  time.tv_sec += (time.tv_nsec += 20000000) / 1000000000, time.tv_nsec %= 1000000000;
  return &time;
}
#define RETRY(call) { for (tries = 0; (call) == -1 && errno == EINTR;) tries++; dprintf(log, "%d", tries); }
'
    {
        echo "int log = open(\"$PWD/log\", O_WRONLY | O_CREAT | O_APPEND, 0600);"
        cat
        printf '%s\n' 'dprintf(log, "\n"); close(log);'
    } | ABOVE=$above HEADERS="errno linux/futex poll signal sys/epoll sys/eventfd sys/select \
        sys/syscall sys/wait" backend c
}

@test "each wait is interrupted in turn, and twice at most if the fault persists" {
    waits <<'C'
int word = 0, set = epoll_create1(0), counter = eventfd(0, 0);
sem_t semaphore;
sem_init(&semaphore, 0, 0);
struct timespec left = nap;
fd_set reads;
FD_ZERO(&reads);
FD_SET(counter, &reads);
RETRY(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &nap));
RETRY(sem_timedwait(&semaphore, soon()));
RETRY(nanosleep(&left, &left));
RETRY(poll(&(struct pollfd){counter, POLLIN}, 1, 1));
RETRY((({ CHECK(FD_ISSET(counter, &reads)); }), pselect(counter + 1, &reads, 0, 0, &nap, 0)));
RETRY(epoll_wait(set, &(struct epoll_event){0}, 1, 1));
close(set), close(counter);
C
    gives pass 'sweep = { "signal" },'
    for line in 000000 100000 010000 001000 000100 000010 000001 222222 000222; do
        grep -qx $line log
    done
}

@test "a read and a write that would block are interrupted" {
    waits <<'C'
int ends[2];
static char bytes[4096];
CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, sizeof bytes) > 0);
pid_t peer = fork();
if (!peer) {
  syscall(SYS_ppoll, 0, 0, &(struct timespec){0, 100000000}, 0, 0);
  syscall(SYS_write, ends[1], bytes, 1);
  syscall(SYS_ppoll, 0, 0, &(struct timespec){0, 100000000}, 0, 0);
  _exit(syscall(SYS_read, ends[0], bytes, sizeof bytes) < 0);
}
RETRY(read(ends[0], bytes, 1));
RETRY(write(ends[1], bytes, sizeof bytes));
RETRY(write(ends[1], bytes, sizeof bytes));
waitpid(peer, 0, 0), close(ends[0]), close(ends[1]);
C
    gives pass 'sweep = { "signal" },'
    grep -qx 202 log
}

@test "what would not block, or keeps signals out, is left alone and proves no less" {
    waits <<'C'
int word = 1, ready = eventfd(1, 0), hasty = eventfd(0, EFD_NONBLOCK);
eventfd_t value;
sem_t semaphore;
sem_init(&semaphore, 0, 1);
RETRY(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, 0));
RETRY(sem_wait(&semaphore));
RETRY(sem_timedwait(&semaphore, &nap));
RETRY(poll(&(struct pollfd){ready, POLLIN}, 1, -1));
RETRY(poll(&(struct pollfd){hasty, POLLIN}, 1, 0));
RETRY(eventfd_read(ready, &value));
RETRY(eventfd_read(hasty, &value));
sigset_t all, before;
sigfillset(&all);
RETRY(ppoll(0, 0, &nap, &all));
pthread_sigmask(SIG_BLOCK, &all, &before);
RETRY(nanosleep(&nap, 0));
pthread_sigmask(SIG_SETMASK, &before, 0);
close(ready), close(hasty);
C
    gives pass 'sweep = { "signal" },'
    [ "$(sort -u log)" = 000000000 ]
    gives inconclusive 'sweep = { "signal", "driver" },'
    says "made no driver call"
}

@test "a condition variable wakes for no reason, with its mutex held" {
    waits <<'C'
pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
pthread_mutex_lock(&mutex);
int error;
while ((error = pthread_cond_timedwait(&condition, &mutex, soon())) == 0)
  dprintf(log, "woken ");
CHECK(error == ETIMEDOUT && pthread_mutex_unlock(&mutex) == 0);
C
    gives pass 'sweep = { "signal" },'
    grep -qx "woken woken " log
}

@test "an error is no answer to a signal" {
    backend c <<<'if (usleep(100) != 0) return 1;'
    gives fail 'sweep = { "signal" },'
    says "at signal point 1 (once)"
    replays "no_memory"
}
