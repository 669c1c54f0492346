# The fuzzing program, for scripts/fuzz. The parsers and what surrounds them are instrumented, and
# come first in the link, so the ordinary library gives only the rest. Optimising would make the
# build several times as long.

BUILD ?= build
CLANG ?= clang
PACKAGES := sndfile libcrypto libxxhash jansson
SOURCES := $(shell find tests/fuzz src/base src/io src/pipeline src/view -name '*.c' ! -name '*.simd.c')
OBJECTS := $(SOURCES:%.c=$(BUILD)/fuzz/objects/%.o)
CHECKS := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FLAGS := -std=gnu11 -O0 -gline-tables-only -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude -Isrc \
	$(shell pkg-config --cflags $(PACKAGES))

# With recent kernels, an older ASan now and then finds a movable program where its heap must go.
$(BUILD)/fuzz/fuzz: $(OBJECTS) $(BUILD)/libsigmill.a
	$(CLANG) $(CHECKS) -no-pie $^ $(shell pkg-config --libs $(PACKAGES)) -lcsv -o $@

# Tracing comparisons leads to a header's magic numbers, and elsewhere only takes time.
$(filter-out $(BUILD)/fuzz/objects/src/io/%,$(OBJECTS)): FLAGS += -fno-sanitize-coverage=trace-cmp

$(BUILD)/fuzz/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(CHECKS) $(FLAGS) -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d)
