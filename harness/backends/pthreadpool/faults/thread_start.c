/* pthreadpool_create waits for ever for a worker that failed to start. Its header promises NULL. */
#include <pthread.h>
#include <pthreadpool.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    pthreadpool_destroy(pthreadpool_create(2));

    /* No thread can start with a stack this large. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SIZE_MAX / 4);
    pthread_setattr_default_np(&attributes);

    alarm(2);
    printf("pthreadpool_create returned %p\n", (void *)pthreadpool_create(2));
    return 0;
}
