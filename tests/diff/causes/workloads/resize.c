/* Enlarges a grey image with stb_image_resize. */
#include <stdio.h>
#include <stdlib.h>
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include "stb_image_resize.h"

enum { WIDTH = 1500, HEIGHT = 100, TALL = 4000 };
static float small[WIDTH * HEIGHT], large[WIDTH * TALL];

int main(void) {
    for (int i = 0; i < WIDTH * HEIGHT; i++) small[i] = (i * 7 % 255) / 255.0f;
    for (int round = 0; round < 12; round++)
        stbir_resize_float(small, WIDTH, HEIGHT, 0, large, WIDTH, TALL, 0, 1);
    printf("%f\n", large[12345]);
}
