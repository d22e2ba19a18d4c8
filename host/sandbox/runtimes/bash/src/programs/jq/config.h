// Comes before each C file of jq and Oniguruma, and stands in for what WASI lacks.
#pragma once

#define _GNU_SOURCE
#define _WASI_EMULATED_SIGNAL
#define IEEE_8087 1
#define USE_DECNUM 1
#define SIZEOF_INT __SIZEOF_INT__
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define SIZEOF_VOIDP __SIZEOF_POINTER__

// The C library declares its own names before any is redefined.
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// There is one thread, so a key is the address of its value.
#define pthread_key_t void **
#define pthread_key_create(key, destructor) (!(*(key) = calloc(1, sizeof(void *))))
#define pthread_getspecific(key) (*(key))
#define pthread_setspecific(key, value) (*(key) = (value), 0)
#define pthread_once_t int
#define pthread_once(is_done, start) (*(is_done) || (*(is_done) = 1, start(), 0))

// An instance ends with its program, and has no signals.
#define atexit(handler) 0
#define raise(signal) abort()

// jq resolves `.` on every run, for no gain, and each step would cross to the host.
#define realpath(path, resolved) (strcmp(path, ".") ? realpath(path, resolved) : NULL)

#define gamma lgamma
#define drem remainder

// This is in `builtins.rs`.
const char *jq_source(const char *name, const char *text, int *length);

// These are in `clock.rs`.
struct tm *jq_localtime(const time_t *seconds, struct tm *fields);
size_t jq_strftime(char *text, size_t size, const char *format, const struct tm *fields);
char *jq_strptime(const char *text, const char *format, struct tm *fields);
#define localtime_r jq_localtime
#define strftime jq_strftime
#define strptime jq_strptime

// Each read and write crosses to the host, and the C library's own buffers hold 1 KiB.
static inline FILE *widened(FILE *file, char *buffer, size_t size) {
  if (file) setvbuf(file, buffer, _IOFBF, size);
  return file;
}

// jq has one input file open at a time.
#define WIDENED(file) ({ static char buffer[64 << 10]; widened(file, buffer, sizeof buffer); })
#define fopen(path, mode) WIDENED(fopen(path, mode))
