# Builds smpi3's recorder alone: make && make install PREFIX=DIRECTORY
# It needs a C compiler with GCC's extensions, and no MPI: one build serves all that it knows.
PREFIX = /usr/local
CFLAGS = -O2
FLAGS = -std=gnu11 -D_GNU_SOURCE -fPIC -fvisibility=hidden -fno-strict-aliasing -Isrc/recorder/without_glib -Isrc -Iinclude

SHARED = $(wildcard src/recorder/*.c) src/base/int_map.c src/smpi3/record/words.c src/trace/common/line_coder.c
LIBRARY = $(filter-out src/recorder/standalone/%,$(shell find src -name '*.c'))

all: bin/smpi3-record lib/smpi3/libsmpi3_record.so

%.o: %.c
	$(CC) $(FLAGS) $(CFLAGS) -c $< -o $@

bin/smpi3-record: src/recorder/standalone/main.o $(SHARED:.c=.o)
	mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -o $@

lib/smpi3/libsmpi3_record.so: $(LIBRARY:.c=.o)
	mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared $^ -pthread -ldl -o $@

install: all
	install -D bin/smpi3-record "$(DESTDIR)$(PREFIX)/bin/smpi3-record"
	install -D lib/smpi3/libsmpi3_record.so "$(DESTDIR)$(PREFIX)/lib/smpi3/libsmpi3_record.so"

.PHONY: all install
