// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: stb png|jpeg|pack|map|none [PAINTINGS]. bench/diff builds it with stb's own headers, and
 * with changed ones. Painting is work that no change touches.
 */
#define STB_DS_IMPLEMENTATION
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#include <stdint.h>
#include <stdio.h>

#include <stb/stb_ds.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stb/stb_rect_pack.h>

#define WIDTH 1600
#define HEIGHT 1200
#define ATLAS_WIDTH 8192
#define RECTANGLES 200000
#define KEYS 60000

static unsigned char pixels[HEIGHT][WIDTH][3], file[sizeof(pixels)];
static int file_size;

static unsigned int next_random(void)
{
	static unsigned int seed = 1;

	return seed = seed * 1664525 + 1013904223;
}

static void paint(void)
{
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			unsigned int grain = next_random() >> 30;

			pixels[y][x][0] = x / 7 + grain;
			pixels[y][x][1] = y / 5 + grain % 2;
			pixels[y][x][2] = (x / 64 + y / 64) % 2 * 100 + grain;
		}
	}
}

static void append(void *context, void *data, int size)
{
	memcpy(file + file_size, data, size);
	file_size += size;
}

static long write_png(void)
{
	paint();
	stbi_write_png_to_func(append, NULL, WIDTH, HEIGHT, 3, pixels, 0);
	return file_size;
}

static long read_jpeg(void)
{
	long sum = 0;

	paint();
	stbi_write_jpg_to_func(append, NULL, WIDTH, HEIGHT, 3, pixels, 80);
	for (int i = 0, width, height; i < 40; i++) {
		unsigned char *image = stbi_load_from_memory(file, file_size, &width, &height, NULL,
							     3);

		sum += image[i];
		free(image);
	}
	return sum;
}

static long pack_rectangles(void)
{
	static stbrp_node nodes[ATLAS_WIDTH];
	static stbrp_rect rectangles[RECTANGLES];
	stbrp_context atlas;
	long sum = 0;

	for (int i = 0; i < RECTANGLES; i++)
		rectangles[i] = (stbrp_rect){ .w = 4 + (next_random() >> 27),
					      .h = 4 + (next_random() >> 27) };
	stbrp_init_target(&atlas, ATLAS_WIDTH, UINT16_MAX, nodes, ATLAS_WIDTH);
	stbrp_pack_rects(&atlas, rectangles, RECTANGLES);
	for (int i = 0; i < RECTANGLES; i++)
		sum += rectangles[i].y;
	return sum;
}

static long look_up(void)
{
	struct {
		long key, value;
	} *map = NULL, record = { 0 };
	long sum = 0;

	for (record.key = 0; record.key < KEYS; record.key++)
		hmputs(map, record);
	for (int i = 0; i < 12000000; i++) {
		long key = (next_random() >> 8) % KEYS;

		sum += hmgeti(map, key);
	}
	hmfree(map);
	return sum;
}

int main(int argc, char **argv)
{
	const char *task = argc > 1 ? argv[1] : "";

	for (long left = argc > 2 ? atol(argv[2]) : 0; left > 0; left--)
		paint();
	if (!strcmp(task, "none"))
		return 0;
	printf("%ld\n", !strcmp(task, "png")  ? write_png() :
			!strcmp(task, "jpeg") ? read_jpeg() :
			!strcmp(task, "map")  ? look_up() :
						pack_rectangles());
	return 0;
}
