/* What the supervisor and its workers say to each other. A worker is the fork server: it loads the
 * backend's libraries and one scenario file at a time, and forks for each case. Both sides come
 * from one build, so the messages are plain structs. */
#ifndef POOLPROOF_WORKER_PROTOCOL_H
#define POOLPROOF_WORKER_PROTOCOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A worker's arguments. */
enum {
    PP_WORKER_SUITE = 1,
    PP_WORKER_BACKEND,
    PP_WORKER_SEED,
    PP_WORKER_FLAGS,
    PP_WORKER_CORPUS, /* a folder, or empty */
    PP_WORKER_DEBUG,  /* empty, or "INDEX SEED TIMEOUT": run that case in this very process. A case
                         that starts afresh adds its outcome's descriptor */
    PP_WORKER_DEBUG_FILE,
    PP_WORKER_DEBUG_REPLAY,
    PP_WORKER_OPTIONS, /* and all that follow */
};

/* Replay tokens hold most of these, so they keep their values. */
enum {
    PP_FLAG_NIGHTLY = 1,
    PP_FLAG_SYSTEM_DRIVER = 2,
    PP_FLAG_NO_SCHEDULER = 4,
    PP_FLAG_LOAD_IN_CASE = 8, /* the backend starts threads as it loads, and a fork loses them */
    PP_FLAG_NO_SHRINK = 16,
    PP_FLAG_NO_SWEEP = 32,
    PP_FLAG_NO_MEMORY_MODEL = 128,
    PP_FLAG_CHECK = 1024, /* the cases are the user's own tests, and the worker is the checker */
};

/* The checker's options. After them come "--", and a command or ctest's arguments. Replay tokens
 * and journals hold them too. */
#define PP_CHECK_GTEST "--gtest"
#define PP_CHECK_CTEST "--ctest="
#define PP_CHECK_SWEEP "--sweep="
#define PP_CHECK_OWNER "--owner="
#define PP_CHECK_SCHEDULES "--schedules="
#define PP_CHECK_SHORT_FORM "--short-form"

/* A worker's descriptors, after standard error. */
enum {
    PP_WORKER_SOCKET = 3,
    PP_WORKER_OUTCOME = 4, /* memory that holds a pp_outcome */
};

/* Seconds between asking a case that is out of time for its stacks, and killing it. */
enum {
    PP_WORKER_GRACE = 5
};

typedef enum pp_request_kind {
    PP_REQUEST_INSPECT, /* replies with pairs of strings that describe the backend */
    PP_REQUEST_DRIVERS, /* replies with a pp_driver_description for each API */
    PP_REQUEST_LIST,    /* the text is a file; replies with a pp_listed_case for each case */
    PP_REQUEST_LOAD,    /* the text is the file that later cases are in */
    PP_REQUEST_RUN,     /* this and the rest run a case */
    PP_REQUEST_REPLAY,  /* like RUN; the text is a finding's `replay` */
    /* Like RUN; the text is a file for the case's own process to load. For a file that has one
     * case, that is cheaper than loading it in the worker and then copying it. */
    PP_REQUEST_LOAD_AND_RUN,
} pp_request_kind;

enum {
    PP_REQUEST_LONGEST_TEXT = 12 << 10
};

/* Followed by its text, without a NUL. */
typedef struct pp_request {
    uint64_t kind; /* a pp_request_kind */
    uint64_t length;
    uint64_t file_cases; /* how many the file declares */
    uint64_t index, name_hash, seed;
    double timeout;       /* for each trial */
    double first_timeout; /* until the first trial begins */
} pp_request;

/* Followed by its payload. */
typedef struct pp_reply {
    uint64_t length;
    int32_t wait_status; /* of a case's process */
    bool refused;        /* the payload says why */
    bool timed_out;
} pp_reply;

/* Followed by the name, then each clause and each tag with its NUL. */
typedef struct pp_listed_case {
    uint64_t name_length, name_hash;
    uint32_t cover_count, tag_count;
    uint64_t generated;
    uint64_t locks; /* cases that share a bit do not run at once */
    double timeout;
} pp_listed_case;

/* Each moves all of `size` bytes, or returns false because the other side has gone. */
bool pp_protocol_send(int socket, const void *bytes, size_t size);
bool pp_protocol_receive(int socket, void *bytes, size_t size);

/* For a worker: waits for the supervisor's next request. Returns false if there will be none. */
bool pp_protocol_receive_request(pp_request *request, char text[PP_REQUEST_LONGEST_TEXT + 1]);

#endif
