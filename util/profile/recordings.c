// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/recordings.h"

static bool is_same_binary(struct binary *a, struct binary *b)
{
	const struct build_id *a_id, *b_id;

	if (binary_kind(a) != binary_kind(b))
		return false;
	a_id = binary_identity(a);
	b_id = binary_identity(b);
	if (a_id->size || b_id->size)
		return build_id_equal(a_id, b_id);
	return !strcmp(binary_path(a), binary_path(b));
}

/* The entry of the first earlier binary that is the same, or else an empty one. */
static struct earlier_binary *find_same(struct profile_recordings *recordings,
					struct binary *binary)
{
	const struct build_id *id = binary_identity(binary);
	const char *path = binary_path(binary);

	for (u64 key = id->size ? hash_bytes(id->bytes, sizeof(id->bytes)) :
				  hash_bytes(path, strlen(path));
	     ; key++) {
		struct earlier_binary *earlier = hash_get(&recordings->earlier, key);

		if (!earlier->binary || is_same_binary(earlier->binary, binary))
			return earlier;
	}
}

/* Not before a second recording needs it, as a build-id may have to be read from its file. */
static void index_earlier(struct profile_recordings *recordings)
{
	while (recordings->nr_indexed < recordings->nr_earlier) {
		struct binary *binary = recordings->aliases.v[recordings->nr_indexed++].same;
		struct earlier_binary *earlier;

		if (binary_kind(binary) == BINARY_JIT)
			continue;
		earlier = find_same(recordings, binary);
		earlier->binary = earlier->binary ?: binary;
	}
}

/* The first binary of an earlier recording that is the same, or else @binary itself. */
static struct binary *representative(struct profile_recordings *recordings, struct binary *binary)
{
	struct binary_alias *alias = hash_get_again(&recordings->aliases, &recordings->last_alias,
						    binary);

	if (!alias->same && recordings->nr_earlier && binary_kind(binary) != BINARY_JIT) {
		index_earlier(recordings);
		alias->same = find_same(recordings, binary)->binary;
	}
	if (!alias->same)
		alias->same = binary;
	return alias->same;
}

struct place recordings_place(struct profile_recordings *recordings, const struct map *map,
			      u64 address)
{
	struct binary *binary;

	if (!map)
		return (struct place){ NULL, address };
	binary = representative(recordings, map->binary);
	/* Each boot puts the kernel elsewhere, and only its own recording knows where. */
	return (struct place){ binary,
			       binary_address(map->kind == MAP_KIND_KERNEL ? map->binary : binary,
					      map_offset(map, address)) };
}

void recordings_take_binaries(struct profile_recordings *recordings,
			      struct profile_recordings *apart)
{
	vec_for_each(alias, &apart->aliases)
		representative(recordings, alias->key);
	recordings_free(apart);
}

/* For a file that only the counting run of --exact loaded. */
static const struct map *make_up_map(const struct session *session,
				     const struct fact_object *object, struct arena *arena)
{
	const struct binary_ref ref = { .kind = BINARY_FILE, .path = object->path };
	struct map *map;

	if (object->pid || object->path[0] != '/')
		return NULL;
	map = arena_alloc(arena, sizeof(*map));
	map->end = UINT64_MAX;
	map->path = object->path;
	map->binary = binaries_get(session->binaries, &ref);
	return map;
}

const struct map **recordings_fact_maps(const struct session *session, struct arena *arena)
{
	const struct facts *facts = session->header->facts;
	const struct map **maps = arena_array(arena, facts->objects.nr + 1, sizeof(void *));

	for (size_t i = 0; i < machine_nr_maps(session->machine); i++) {
		const struct map *map = machine_map(session->machine, i);
		int object = map->fact_object;

		if (object >= 0 && (size_t)object < facts->objects.nr && !maps[object])
			maps[object] = map;
	}
	for (size_t i = 0; i < facts->objects.nr; i++)
		maps[i] = maps[i] ?: make_up_map(session, &facts->objects.v[i], arena);
	return maps;
}

static int compare_links(const void *left, const void *right)
{
	const struct fact_link *a = left, *b = right;

	return COMPARE((uintptr_t)a->binary, (uintptr_t)b->binary) ?:
		       COMPARE(a->recording, b->recording)	   ?:
								     COMPARE(a->object, b->object);
}

void recordings_end_one(struct profile_recordings *recordings, const struct facts *facts,
			const struct map *const *maps)
{
	for (u32 i = 0; facts && i < facts->objects.nr; i++) {
		if (maps[i])
			vec_push(&recordings->links, { representative(recordings, maps[i]->binary),
						       facts, recordings->nr, i });
	}
	vec_sort(&recordings->links, compare_links);
	recordings->nr_earlier = recordings->aliases.nr;
	recordings->nr++;
}

void recordings_free(struct profile_recordings *recordings)
{
	hash_free(&recordings->aliases);
	hash_free(&recordings->earlier);
	vec_free(&recordings->links);
}
