// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the lines of STANDIN_FEED into records, laid out as perf_event_open(2) describes. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin.h"

#define MAX_WORDS 1024
#define MAX_ENTRIES 64
#define COUNT_PER_SAMPLE 1000

struct record {
	const struct event *event;
	uint64_t time;
	size_t nr;
	uint64_t words[MAX_WORDS];
};

static size_t format_one(const struct event *event, uint64_t format, uint64_t *words)
{
	size_t nr = 0;

	if (format & PERF_FORMAT_ID)
		words[nr++] = event->id;
	if (format & FORMAT_LOST)
		words[nr++] = event->lost;
	return nr;
}

size_t format_counts(const struct event *event, uint64_t enabled, uint64_t running, uint64_t *words)
{
	uint64_t format = event->attr.read_format;
	size_t nr = 1;

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		words[nr++] = enabled;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		words[nr++] = running;
	if (!(format & PERF_FORMAT_GROUP)) {
		words[0] = event->count;
		return nr + format_one(event, format, words + nr);
	}
	words[0] = 0;
	for_each_member(member, event->leader)
	{
		words[0]++;
		words[nr++] = member->count;
		nr += format_one(member, format, words + nr);
	}
	return nr;
}

static void put(struct record *record, uint64_t word)
{
	record->words[record->nr++] = word;
}

static void put_if(struct record *record, uint64_t field, uint64_t word)
{
	if (record->event->attr.sample_type & field)
		put(record, word);
}

static void put_string(struct record *record, const char *text)
{
	memcpy(record->words + record->nr, text, strlen(text) + 1);
	record->nr += strlen(text) / 8 + 1;
}

static uint64_t pair(uint32_t first, uint32_t second)
{
	uint32_t halves[2] = { first, second };
	uint64_t word;

	memcpy(&word, halves, sizeof(word));
	return word;
}

static uint64_t task(const struct event *event)
{
	int pid = event->pid > 0 ? event->pid : getpid();

	return pair(pid, pid);
}

static void put_identity(struct record *record)
{
	put_if(record, PERF_SAMPLE_TID, task(record->event));
	put_if(record, PERF_SAMPLE_TIME, record->time);
	put_if(record, PERF_SAMPLE_ID, record->event->id);
	put_if(record, PERF_SAMPLE_STREAM_ID, record->event->id);
	put_if(record, PERF_SAMPLE_CPU, pair(record->event->cpu, 0));
}

static uint64_t take(char **at)
{
	return strtoull(*at, at, 0);
}

static void put_branches(struct record *record, char *at)
{
	uint64_t counters[MAX_ENTRIES], *nr = &record->words[record->nr++];

	if (record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		put(record, 0);
	for (; *at == ' ' && *nr < MAX_ENTRIES; ++*nr) {
		uint64_t fields[5] = { take(&at) };

		for (int i = 1; i < 5 && *at == '/'; i++) {
			at++;
			fields[i] = take(&at);
		}
		put(record, fields[0]);
		put(record, fields[1]);
		put(record, (fields[4] ? 1 : 2) | fields[2] << 4);
		counters[*nr] = fields[3];
	}
	for (uint64_t i = 0; record->event->writes_counters && i < *nr; i++)
		put(record, counters[i]);
}

static void put_sample(struct record *record, char *at)
{
	const struct event *event = record->event;
	uint64_t ip = take(&at);

	put_if(record, PERF_SAMPLE_IDENTIFIER, event->id);
	put_if(record, PERF_SAMPLE_IP, ip);
	put_identity(record);
	put_if(record, PERF_SAMPLE_PERIOD, COUNT_PER_SAMPLE);
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		record->nr += format_counts(event, 1, 1, record->words + record->nr);
	put_if(record, PERF_SAMPLE_CALLCHAIN, 0);
	if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(record, at);
	put_if(record, PERF_SAMPLE_WEIGHT_TYPE, 0);
}

static uint32_t put_other(struct record *record, const char *word, char *at)
{
	uint32_t type = PERF_RECORD_THROTTLE;

	if (!strncmp(word, "comm", 4)) {
		type = PERF_RECORD_COMM;
		put(record, task(record->event));
		put_string(record, at + 1);
	} else if (!strncmp(word, "mmap", 4)) {
		type = PERF_RECORD_MMAP2;
		put(record, task(record->event));
		for (int i = 0; i < 6; i++)
			put(record, i < 3 ? take(&at) : 0);
		put(record, pair(PROT_READ | PROT_EXEC, MAP_PRIVATE));
		put_string(record, at + 1);
	} else if (!strncmp(word, "lost", 4)) {
		type = PERF_RECORD_LOST;
		put(record, record->event->id);
		put(record, take(&at));
	} else {
		put(record, record->time);
		put(record, record->event->id);
		put(record, record->event->id);
	}
	put_identity(record);
	put_if(record, PERF_SAMPLE_IDENTIFIER, record->event->id);
	return type;
}

static void add_to_counts(struct event *event, uint64_t amount)
{
	for_each_member(member, event->leader) member->count += amount;
}

static bool write_line(struct event *event)
{
	static uint64_t now = 1000000000;
	struct record record = { .event = event, .time = now += 1000, .nr = 1 };
	struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 0 };
	char *word = event->line + strspn(event->line, "0123456789 ");
	char *data = (char *)event->ring + event->ring->data_offset;
	uint64_t head = event->ring->data_head;
	uint64_t amount = strncmp(word, "sample", 6) ? 0 : COUNT_PER_SAMPLE;

	add_to_counts(event, amount);
	if (amount && !event->writes_samples)
		return true;
	if (amount)
		put_sample(&record, word + strcspn(word, " "));
	else
		header.type = put_other(&record, word, word + strcspn(word, " "));
	header.size = record.nr * 8;
	memcpy(record.words, &header, sizeof(header));
	if (head + header.size - event->ring->data_tail > event->ring_size) {
		add_to_counts(event, -amount);
		return false;
	}
	for (size_t i = 0; i < record.nr; i++)
		memcpy(data + (head + i * 8) % event->ring_size, &record.words[i], 8);
	event->ring->data_head = head + header.size;
	return true;
}

static bool next_line(struct event *event)
{
	if (!fgets(event->line, sizeof(event->line), event->feed)) {
		fclose(event->feed);
		event->feed = NULL;
		return false;
	}
	event->line[strcspn(event->line, "\n")] = '\0';
	event->repeats = strtol(event->line, NULL, 10) ?: 1;
	return true;
}

bool feed_fill(struct event *event)
{
	if (!event->feed || !event->ring)
		return false;
	event->writes_counters = kernel_writes_counters(event);
	while ((event->repeats || next_line(event)) && write_line(event))
		event->repeats--;
	return true;
}

void feed_start(struct event *event)
{
	const char *path = getenv("STANDIN_FEED");

	if (!path || !event->ring || event->feed ||
	    (event->cpu >= 0 && event->cpu != setting("STANDIN_FEED_CPU", 0)))
		return;
	event->feed = fopen(path, "re");
	event->writes_samples = kernel_writes_samples(event);
	feed_fill(event);
}
