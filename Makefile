# make                   builds target/release/jaot
# make setup             installs the tools that are missing
# make demo              sets up, builds, and compiles and runs an example
# make test              sets up, builds and runs every test
# make test-ecosystem    runs Kotlin, Scala and picocli programs from Maven Central; needs mvn
# make lint              checks formatting and warnings
# make example NAME=...  compiles examples/NAME into build/examples/NAME/NAME
# make examples          compiles them all
# make bench             times each example as an executable, interpreted and on java

JAOT_JDK := $(shell scripts/toolchain jdk)
LLVM_SYS_221_PREFIX := $(shell scripts/toolchain llvm)
# An empty value is not exported, so that the tools that `setup` installs are looked for again.
$(foreach name,JAOT_JDK LLVM_SYS_221_PREFIX,$(if $($(name)),$(eval export $(name))))

JAOT := $(or $(CARGO_TARGET_DIR),target)/release/jaot
JAVAC := "$(JAOT_JDK)/bin/javac" -Xlint:all -Werror
# The tests use these constructs, and the JDK's internal classes, on purpose.
TEST_LINT := -Xlint:-fallthrough,-finally,-lossy-conversions,-restricted,-serial,-static,-try -XDignore.symbol.file
EXAMPLES := $(patsubst examples/%/Main.java,%,$(wildcard examples/*/Main.java))

.PHONY: build tools setup demo test cargo-test test-ecosystem lint examples example bench clean
.PHONY: $(EXAMPLES:%=example-%) $(EXAMPLES:%=classes-%)

build: tools
	cargo build --release --package jaot --package jaot-launcher

tools:
	@scripts/toolchain check

setup:
	@scripts/toolchain setup

demo: setup
	@$(MAKE) --no-print-directory example NAME=library
	build/examples/library/library

test: setup
	@$(MAKE) --no-print-directory cargo-test

cargo-test: build
	cargo test --release --workspace --no-fail-fast

test-ecosystem: build
	cargo test --release --package jaot-tests --features ecosystem --test ecosystem

lint: tools $(EXAMPLES:%=classes-%)
	@scripts/toolchain check shellcheck
	shellcheck .ci/run scripts/*
	$(JAVAC) -d build/lint examples/kernels/*.java
	for folder in tests/cases/* tests/native; do $(JAVAC) $(TEST_LINT) -d build/lint $$folder/*.java || exit; done
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --all-features -- -D warnings

examples: $(EXAMPLES:%=example-%)

example: $(addprefix example-,$(filter $(EXAMPLES),$(NAME)))
	$(if $^,,$(error NAME must be one of: $(EXAMPLES)))

$(EXAMPLES:%=example-%): example-%: build classes-%
	"$(JAOT)" build --cp build/examples/$*/out -o build/examples/$*/$* Main

# Plug-ins are compiled apart from the program, so that the executable meets them only when it runs.
$(EXAMPLES:%=classes-%): classes-%: tools
	@rm -rf build/examples/$*/out build/examples/$*/plugins
	$(JAVAC) -d build/examples/$*/out examples/$*/*.java
	$(if $(wildcard examples/$*/plugins),$(JAVAC) -cp build/examples/$*/out -d build/examples/$*/plugins examples/$*/plugins/*.java)

bench: build $(EXAMPLES:%=classes-%)
	@set -e; for name in $(EXAMPLES); do \
	    echo "$$name"; \
	    folder=build/examples/$$name; \
	    "$(JAOT)" bench --cp "$$folder/out" Main -- $$(test ! -d "$$folder/plugins" || echo "$$folder/plugins"); \
	done

clean:
	cargo clean
	rm -rf build
