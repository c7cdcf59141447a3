/* Calls the library wrongly, from two threads, and in a forked child. Each must give its error. */
#include <assert.h>
#include <demix.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILS(call, code, words) assert((call) == DEMIX_ERROR_##code && strstr(demix_error(), words))

enum { RATE = 16000, FRAMES = 160 };

static float samples[FRAMES * 2], tracks[FRAMES * 2];

static void wrong_arguments(void) {
	demix_t d = 1;
	demix_track track;
	FAILS(demix_create(NULL, RATE, 2, NULL), ARGUMENT, "NULL");
	FAILS(demix_create(&d, -1, 2, NULL), ARGUMENT, "Hz");
	FAILS(demix_create(&d, RATE, 0, NULL), ARGUMENT, "channels");
	FAILS(demix_create(&d, RATE, 2, (const char *[]){"sauces=2", NULL}), ARGUMENT, "sources");
	FAILS(demix_create(&d, RATE, 2, (const char *[]){"delay=10", NULL}), ARGUMENT, "10ms");
	assert(d == 0);

	assert(demix_create(&d, RATE, 2, (const char *[]){"postfilter", "live", NULL}) == 0);
	FAILS(demix_process(d, NULL, FRAMES, tracks), ARGUMENT, "NULL");
	FAILS(demix_process(d, samples, FRAMES, NULL), ARGUMENT, "NULL");
	FAILS(demix_process(d, samples, (size_t)-1, tracks), ARGUMENT, "too many");
	FAILS(demix_process(d, samples, FRAMES, samples), ARGUMENT, "overlap");
	FAILS(demix_separate(d, samples, FRAMES, tracks), ARGUMENT, "offline");
	FAILS(demix_flush(d, NULL), ARGUMENT, "NULL");
	FAILS(demix_next_event(d, NULL), ARGUMENT, "NULL");
	FAILS(demix_get_track(d, 2, &track), ARGUMENT, "no track 2");
	FAILS(demix_load_room(d, NULL), ARGUMENT, "NULL");
	FAILS(demix_load_room(d, "no such room"), FILE, "no such room");
	assert(demix_process(d, NULL, 0, NULL) == 0);

	samples[7] = NAN;
	assert(demix_process(d, samples, FRAMES, tracks) == 0);
	for (int i = 0; i < FRAMES * 2; i++)
		assert(tracks[i] == 0);
	assert(demix_get_track(d, 1, &track) == 0 && !strcmp(track.name, "track-2") && isnan(track.azimuth));

	assert(demix_destroy(d) == 0);
	FAILS(demix_process(d, samples, FRAMES, tracks), HANDLE, "destroyed");
	FAILS(demix_destroy(d), HANDLE, "destroyed");
	FAILS(demix_tracks(0), HANDLE, "no such separator");
}

static void *process_until_destroyed(void *handle) {
	int result;
	do
		result = demix_process(*(demix_t *)handle, samples, FRAMES, tracks);
	while (result == 0);
	assert(result == DEMIX_ERROR_HANDLE);
	return NULL;
}

static void destroyed_while_in_use(void) {
	demix_t d;
	demix_event event;
	pthread_t thread;
	assert(demix_create(&d, RATE, 2, NULL) == 0);
	FAILS(demix_flush(d, NULL), ARGUMENT, "NULL");
	assert(pthread_create(&thread, NULL, process_until_destroyed, &d) == 0);
	for (int i = 0; i < 1000; i++)
		assert(demix_next_event(d, &event) >= 0);
	assert(demix_destroy(d) == 0 && pthread_join(thread, NULL) == 0);
	assert(strstr(demix_error(), "NULL")); /* The other thread's error is its own. */
}

static void forked(void) {
	demix_t d;
	int status;
	if (fork() == 0)
		_exit(demix_create(&d, RATE, 2, NULL) != DEMIX_ERROR_FORKED);
	assert(wait(&status) > 0 && status == 0);
}

int main(void) {
	wrong_arguments();
	destroyed_while_in_use();
	forked();
	return 0;
}
