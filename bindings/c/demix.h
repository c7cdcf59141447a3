/* libdemix: one track for each talker, from two or more microphones. docs/c.md has an example and the options.
 *
 * Samples are floats with full scale at 1. Tracks and channels count from 0, but from 1 within options.
 * Any thread may call any function, but only one at a time may give a separator audio.
 */
#ifndef DEMIX_H
#define DEMIX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A separator. It is never 0, and never used again after demix_destroy. */
typedef uint64_t demix_t;

/* A function that fails returns one of these, and otherwise 0 or more. */
enum {
	DEMIX_ERROR_ARGUMENT = -1, /* A wrong argument, option or input, or a call out of turn. */
	DEMIX_ERROR_HANDLE = -2,   /* No such separator, or it has been destroyed. */
	DEMIX_ERROR_FILE = -3,     /* A file could not be read or written. */
	DEMIX_ERROR_FORKED = -4,   /* This process was forked from one that had loaded the library. */
	DEMIX_ERROR_INTERNAL = -5  /* A fault in demix. Destroy the separator. */
};

/* Says why this thread's last failed call failed. */
const char *demix_error(void);

/* Makes a separator for a stream. options is NULL, or ends with NULL, and has the command's flags: "sources=2". */
int demix_create(demix_t *separator, int rate, int channels, const char *const *options);

/* Frees it, and saves any "room". It stops a demix_separate on another thread, and waits for that. */
int demix_destroy(demix_t separator);

/* How many tracks there are, and by how many frames they run behind the samples. */
int demix_tracks(demix_t separator);
int demix_latency(demix_t separator);

/* Separates any number of interleaved frames, and writes as many of interleaved tracks. The two must not overlap. */
int demix_process(demix_t separator, const float *samples, size_t frames, float *tracks);

/* Ends the stream and its turns, and writes the last demix_latency frames of the tracks. */
int demix_flush(demix_t separator, float *tracks);

/* A finished recording separates better as a whole. tracks must be zeros: demix_tracks times demix_length of them.
 * It gets one track after the other, aligned with the samples. Afterwards demix_tracks leaves out the spare ones. */
int demix_create_offline(demix_t *separator, int rate, int channels, const char *const *options);
int64_t demix_length(demix_t separator, size_t frames);
int demix_separate(demix_t separator, const float *samples, size_t frames, float *tracks);

/* Load before the first block, and save at any time. A room can identify people by voice. */
int demix_load_room(demix_t separator, const char *path);
int demix_save_room(demix_t separator, const char *path);

enum {
	DEMIX_SPEECH_START,     /* track, name */
	DEMIX_SPEECH_END,       /* track, name, duration */
	DEMIX_DIRECTION,        /* track, name, azimuth */
	DEMIX_SAME_TALKER,      /* The newcomer on track is the person on into. */
	DEMIX_FAULT_START,      /* channel, and a word such as "silent" in text */
	DEMIX_FAULT_END,        /* The same */
	DEMIX_TURN,             /* After the audio has ended, who spoke when: track, name, duration */
	DEMIX_NOTE,             /* A remark for the user, in text */
	DEMIX_BACKGROUND_START, /* The source on track, such as a television, has left the foreground. */
	DEMIX_BACKGROUND_END,   /* It is back. */
};

typedef struct {
	int kind;
	int track, into, channel; /* Or -1. */
	double time, duration;    /* Seconds of audio. */
	double azimuth;           /* Degrees anticlockwise from the x axis of "geometry", or NaN. */
	char name[208];           /* From "voices" or "turns", or else such as "track-1". */
	char text[512];
} demix_event;

/* Returns 1 and the oldest unread event, or 0 if there is none. Call it at least once in 10 s of audio. */
int demix_next_event(demix_t separator, demix_event *event);

typedef struct {
	int speaking;
	double level;                  /* RMS over the last 100 ms. */
	double azimuth, usual_azimuth; /* The latest, and that of most of its speech, or NaN. */
	char name[208];
} demix_track;

int demix_get_track(demix_t separator, int index, demix_track *track);

#ifdef __cplusplus
}
#endif

#endif
