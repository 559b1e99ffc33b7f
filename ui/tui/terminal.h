/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Terminal modes, signals and key input. */
#ifndef BRPERF_UI_TUI_TERMINAL_H
#define BRPERF_UI_TUI_TERMINAL_H

#include "util/base/error.h"

#define KEY_CONTROL(letter) ((letter)&0x1f)

/* Below 256, a key is the byte that it sends. */
enum key {
	KEY_NONE = 0,
	KEY_TAB = '\t',
	KEY_ENTER = '\r',
	KEY_ESCAPE = 27,
	KEY_BACKSPACE = 127,
	KEY_UP = 256,
	KEY_DOWN,
	KEY_LEFT,
	KEY_RIGHT,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_HOME,
	KEY_END,
	KEY_BACK_TAB,
	KEY_F1,
	KEY_REDRAW, /* the size may have changed, or the bytes were no key that we know */
	KEY_SUSPEND,
	KEY_RESUMED, /* after a stop that we could not catch */
	KEY_HANGUP,
};

/* The terminal's modes, its keys, and the signals that concern it. There is one at a time. */
struct terminal {
	int fd;
	u8 input[256];
	size_t at, len;
	bool gone;
	unsigned int redraw_ms; /* without a key for so long, it gives KEY_REDRAW; 0: never */
};

/* Until terminal_close(), any fatal signal writes @farewell and restores the modes. */
int terminal_open(struct terminal *terminal, const char *farewell, struct error *err);
void terminal_close(struct terminal *terminal);

/* Waits for a key or a signal. */
int terminal_key(struct terminal *terminal);
/* The key that stands for a signal that came, or KEY_NONE. */
int terminal_take_signal(void);
/* Takes the next key only if it is there already, and is @byte. */
bool terminal_take_key(struct terminal *terminal, u8 byte);
/* Whether keys have been typed ahead. */
bool terminal_has_keys(const struct terminal *terminal);

/* Restores the modes, stops the process, and takes the terminal again when it continues. */
void terminal_suspend(struct terminal *terminal);
void terminal_resume(struct terminal *terminal);

#endif
