#include "drivers/cuda/simulated/fat_binary.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} header;

/* The start of what comes before each piece of code. */
typedef struct entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t other[3], architecture;
} entry;

enum {
    PTX = 1,
    FITS = 1 << 20,
    IS_VIRTUAL = 1 << 16
};

/* Machine code may be for a later architecture than its source saw, so PTX is the better witness.
 */
static int64_t merit(const entry *piece, int device) {
    bool fits = piece->architecture <= (uint32_t)device;
    return (piece->kind == PTX ? IS_VIRTUAL : 0) +
           (fits ? FITS + (int64_t)piece->architecture : -(int64_t)piece->architecture);
}

int pp_cuda_image_architecture(const void *image, int device) {
    static const char magic[] = "\x50\xed\x55\xba";
    if (strncmp(image, magic, strlen(magic)) != 0)
        return device;
    header whole;
    memcpy(&whole, image, sizeof whole);
    const char *pieces = (const char *)image + whole.header_size;
    entry piece, best = {0};
    for (uint64_t offset = 0; offset + sizeof piece <= whole.size;
         offset += piece.header_size + piece.size) {
        memcpy(&piece, pieces + offset, sizeof piece);
        if (piece.header_size < sizeof piece || piece.size > whole.size)
            break;
        if (!best.architecture || merit(&piece, device) > merit(&best, device))
            best = piece;
    }
    return best.architecture ? (int)best.architecture : device;
}
