/* The library's entry points. They keep a forked child out of Go, whose threads it lacks, and hold each thread's error. */
#include "_cgo_export.h"

#include <stdio.h>

static _Thread_local char message[1024];
static int forked;

#ifndef _WIN32
#include <pthread.h>

static void note_fork(void) { forked = 1; }

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }
#endif

void demix_internal_set_error(const char *text) { snprintf(message, sizeof message, "%s", text); }

static int refuse(void) {
	demix_internal_set_error("demix cannot run in a process that was forked after the library was loaded");
	return DEMIX_ERROR_FORKED;
}

#define GO(call) (forked ? refuse() : demixGo##call)

const char *demix_error(void) { return message; }

int demix_create(demix_t *separator, int rate, int channels, const char *const *options) {
	return GO(Create(separator, rate, channels, (char **)options, 0));
}

int demix_create_offline(demix_t *separator, int rate, int channels, const char *const *options) {
	return GO(Create(separator, rate, channels, (char **)options, 1));
}

int demix_process(demix_t separator, const float *samples, size_t frames, float *tracks) {
	return GO(Process(separator, (float *)samples, frames, tracks));
}

int demix_separate(demix_t separator, const float *samples, size_t frames, float *tracks) {
	return GO(Separate(separator, (float *)samples, frames, tracks));
}

int demix_destroy(demix_t separator) { return GO(Destroy(separator)); }
int demix_tracks(demix_t separator) { return GO(Tracks(separator)); }
int demix_latency(demix_t separator) { return GO(Latency(separator)); }
int64_t demix_length(demix_t separator, size_t frames) { return GO(Length(separator, frames)); }
int demix_flush(demix_t separator, float *tracks) { return GO(Flush(separator, tracks)); }
int demix_load_room(demix_t separator, const char *path) { return GO(LoadRoom(separator, (char *)path)); }
int demix_save_room(demix_t separator, const char *path) { return GO(SaveRoom(separator, (char *)path)); }
int demix_next_event(demix_t separator, demix_event *event) { return GO(NextEvent(separator, event)); }
int demix_get_track(demix_t separator, int index, demix_track *track) { return GO(GetTrack(separator, index, track)); }
