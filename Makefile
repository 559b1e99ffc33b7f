# SPDX-License-Identifier: GPL-2.0-or-later

VERSION := 0.1.0

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Wstrict-prototypes -Wvla
ifdef WERROR
WARNINGS += -Werror
endif
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DBRPERF_VERSION='"$(VERSION)"' \
	-I. -pthread
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LIBS := -Wl,--as-needed -ldw -lelf -lZydis -liberty -ldeflate -llzma -lmd -lzstd -ltraceevent -lslang \
	-lsqlite3 -lz -lprotobuf-nanopb -lm

O ?= build
# Debian 13 has nanopb's headers in a folder of their own.
NANOPB_FLAGS := -idirafter /usr/include/nanopb
%/util/export/pprof.o: private BASE_FLAGS += $(NANOPB_FLAGS)
LIB_SOURCES := $(sort $(wildcard util/*/*.c util/soft/*/*.c ui/*.c ui/*/*.c))
MAIN_SOURCES := brperf.c $(sort $(wildcard builtin-*.c))
SOURCES := $(MAIN_SOURCES) $(LIB_SOURCES)
UNIT_TESTS := $(patsubst %.c,$(O)/asan/%,$(sort $(wildcard tests/unit/test-*.c)))
UNIT_SUPPORT := $(filter-out tests/unit/test-%,$(wildcard tests/unit/*.c))
# The agent runs inside recorded programs. It is compiled as one file, and without the user's flags.
# The tuning keeps GCC from clearing small structs with slow string instructions.
AGENT_SOURCES := util/insn/x86-scan.c util/insn/x86-relocate.c util/soft/x86/block.c util/soft/x86/code-cache.c \
	util/soft/x86/translate.c util/soft/x86/agent/extend.c
AGENT_FLAGS := -O2 -mtune=skylake -DIN_AGENT -U_FORTIFY_SOURCE -fPIE -fvisibility=hidden -ffunction-sections \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables
OBJCOPY ?= objcopy
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

prefix ?= /usr/local
bindir ?= $(prefix)/bin
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/brperf
bashcompdir ?= $(datadir)/bash-completion/completions
zshcompdir ?= $(datadir)/zsh/site-functions
INSTALL ?= install
MAN_PAGES := $(patsubst Documentation/%.scd,$(O)/man/%,$(wildcard Documentation/*.1.scd))
TOPIC_PAGES := $(wildcard README.md Documentation/*.md Documentation/*.svg Documentation/*.png)

# What `make bench` and `make fuzz` run.
BENCH ?= speed overhead accuracy safety recorder top stat diff snippets page pgo explain
FUZZ ?= all
FUZZ_SECONDS ?= 60

ifndef V
Q := @
say = @printf '  %-6s %s\n' $(1) $@
endif

.PHONY: all man install uninstall deb test test-programs demo bench fuzz lint format clean help \
	check-packages check-manual-packages print-flags print-warnings
.DELETE_ON_ERROR:

all: brperf

brperf: $(SOURCES:%.c=$(O)/obj/%.o)
	$(call say,LINK)
	$(Q)$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(O)/replay: $(O)/obj/bench/replay.o $(LIB_SOURCES:%.c=$(O)/obj/%.o)
	$(call say,LINK)
	$(Q)$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(O)/obj/%.o: %.c | check-packages
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/agent/agent.o: util/soft/x86/agent/agent.c | check-packages
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(WARNINGS) $(AGENT_FLAGS) $(addprefix -include ,$(AGENT_SOURCES)) \
		-MMD -MP -c -o $@ $<

$(O)/agent/image: $(O)/agent/agent.o util/soft/x86/agent/agent.lds
	$(call say,LINK)
	$(Q)$(CC) -nostdlib -static -no-pie -Wl,--gc-sections,--build-id=none -T $(word 2,$^) -o $@.elf $<
	$(Q)$(OBJCOPY) -O binary -j .text $@.elf $@

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
%/util/soft/jit/agent-image.o: private BASE_FLAGS += -DAGENT_IMAGE='"$(O)/agent/image"'
$(O)/obj/util/soft/jit/agent-image.o $(O)/asan/util/soft/jit/agent-image.o: $(O)/agent/image
endif

# The page's modules become one script: they only import from each other, and main.js starts them.
PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard ui/html/web/*.js))) ui/html/web/main.js
$(O)/page.js: $(PAGE_MODULES)
	$(call say,JOIN)
	@mkdir -p $(@D)
	$(Q)sed '/^import /d; s/^export //' $^ >$@

%/ui/html/page.o: private BASE_FLAGS += -Wa,-I$(O)
$(O)/obj/ui/html/page.o $(O)/asan/ui/html/page.o: $(O)/page.js ui/html/web/page.css

check-packages:
	@CC='$(CC)' scripts/packages check build

man: $(MAN_PAGES)

$(O)/man/%: Documentation/%.scd | check-manual-packages
	$(call say,MAN)
	@mkdir -p $(@D)
	$(Q)scdoc <$< >$@

check-manual-packages:
	@scripts/packages check manual

install: brperf $(MAN_PAGES)
	$(INSTALL) -D -m 755 brperf '$(DESTDIR)$(bindir)/brperf'
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(MAN_PAGES)
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(docdir)' $(TOPIC_PAGES)
	$(INSTALL) -D -m 644 scripts/completion/brperf.bash '$(DESTDIR)$(bashcompdir)/brperf'
	$(INSTALL) -D -m 644 scripts/completion/brperf.zsh '$(DESTDIR)$(zshcompdir)/_brperf'

uninstall:
	$(RM) '$(DESTDIR)$(bindir)/brperf' '$(DESTDIR)$(bashcompdir)/brperf' \
		'$(DESTDIR)$(zshcompdir)/_brperf'
	$(RM) $(addprefix '$(DESTDIR)$(mandir)'/man1/,$(notdir $(MAN_PAGES)))
	$(RM) $(addprefix '$(DESTDIR)$(docdir)'/,$(notdir $(TOPIC_PAGES)))
	[ ! -d '$(DESTDIR)$(docdir)' ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(docdir)'

deb:
	@scripts/packages install build manual deb
	@$(MAKE) --no-print-directory $(JOBS) brperf man
	@scripts/deb $(O)

# The same code under ASan and UBSan, for the tests.
$(O)/asan/%.o: %.c | check-packages
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(O)/asan/libbrperf.a: $(patsubst %.c,$(O)/asan/%.o,$(sort $(LIB_SOURCES) $(AGENT_SOURCES)) $(UNIT_SUPPORT))
	$(call say,AR)
	$(Q)$(RM) $@ && $(AR) rcsTP $@ $^

$(O)/asan/brperf: $(SOURCES:%.c=$(O)/asan/%.o)
	$(call say,LINK)
	$(Q)$(CC) -pthread $(SANITIZE) -o $@ $^ $(LIBS)

$(UNIT_TESTS): %: %.o $(O)/asan/libbrperf.a
	$(call say,LINK)
	$(Q)$(CC) -pthread $(SANITIZE) -o $@ $^ $(LIBS) -lcmocka

test-programs: brperf $(O)/asan/brperf $(UNIT_TESTS)

test:
	@scripts/packages install build manual deb test
	@$(MAKE) --no-print-directory $(JOBS) test-programs
	@BUILD_DIR=$(abspath $(O)) tests/run

demo:
	@scripts/packages install build manual
	@$(MAKE) --no-print-directory $(JOBS) brperf
	@CC='$(CC)' scripts/demo $(O)/demo

bench:
	@scripts/packages install build bench
	@$(MAKE) --no-print-directory $(JOBS) brperf
	@failed=; for name in $(BENCH); do \
		printf '\n== bench/%s\n' $$name; bench/$$name || failed="$$failed $$name"; \
	done; [ -z "$$failed" ] || { echo "These benchmarks failed:$$failed" >&2; exit 1; }

fuzz:
	@tests/fuzz/run $(FUZZ) $(FUZZ_SECONDS)

help:
	@printf '  make %-10s %s\n' \
		'' 'build ./brperf; names missing packages, and installs none' \
		demo 'record a small example and print its block table (*)' \
		test 'run the unit and shell tests (*)' \
		install 'install under prefix=$(prefix), staged in DESTDIR if that is set' \
		uninstall 'remove what install put there' \
		deb 'build a Debian package in $(O)/ (*)' \
		bench 'run the benchmarks: BENCH="$(BENCH)" (*)' \
		fuzz 'run the fuzzers: FUZZ=$(FUZZ) FUZZ_SECONDS=$(FUZZ_SECONDS) (*)' \
		lint 'check layout, warnings and layers' \
		format 'lay out the C files' \
		clean 'remove what was built'
	@echo '(*) installs missing packages with apt-get, and says so first'

# Only for the checks and tests of the HTML page.
node_modules: package-lock.json
	npm ci --silent --ignore-scripts
	@touch $@

lint:
	@scripts/lint

format:
	@scripts/lint --format

print-flags:
	@echo $(BASE_FLAGS) $(NANOPB_FLAGS)

print-warnings:
	@echo $(WARNINGS)

clean:
	$(RM) -r $(O) brperf

-include $(shell find $(O)/obj $(O)/asan $(O)/agent -name '*.d' 2>/dev/null)
