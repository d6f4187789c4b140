/* Compresses generated text with Brotli at a given quality, or with LZ4 HC. */
#include <stdio.h>
#include <stdlib.h>
#ifdef WITH_LZ4
#include "lz4hc.h"
#else
#include "brotli/encode.h"
#endif

static char text[1 << 22], packed[1 << 23];

int main(int argc, char **argv) {
    size_t length = 0, size = sizeof packed, wanted = atoi(argv[1]);
    for (unsigned long i = 0; length < wanted; i++)
        length += sprintf(text + length, "word%lu %s", i * i * 2654435761 % 2003, i % 7 ? "" : "\n");
#ifdef WITH_LZ4
    size = LZ4_compress_HC(text, packed, length, size, atoi(argv[2]));
    for (int round = 0; round < 10; round++) LZ4_decompress_safe(packed, text, size, sizeof text);
#else
    BrotliEncoderCompress(atoi(argv[2]), 22, 0, length, (uint8_t *)text, &size, (uint8_t *)packed);
#endif
    printf("%zu bytes\n", size);
}
