# Needs Python 3.10 or later and Rust 1.89 or later. Each target sets up what else it needs.
ON_WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(ON_WINDOWS),python,python3)
VENV ?= .venv
TRAINERS_VENV ?= .venv-trainers
JAX_VENV ?= .venv-jax
OLD_JAX_VENV ?= .venv-jax-oldest
BENCH_VENV ?= .venv-bench

BIN := $(VENV)/$(if $(ON_WINDOWS),Scripts,bin)
DEVELOP := env -u CONDA_PREFIX VIRTUAL_ENV="$(abspath $(VENV))" $(BIN)/maturin develop --locked
SOURCES := build.rs Cargo.toml Cargo.lock pyproject.toml $(shell find src -name '*.rs')

FUZZ_SECONDS ?= 60
HOST = $(shell rustc --print host-tuple)

.PHONY: refresh-notebooks
.PHONY: demo install notebooks quick test test-views test-trainers lint format bench soak fuzz sanitize
.PHONY: bench-against test-expert test-jax test-llm pretrained dist test-dist clean

demo: install
	$(BIN)/game2048 demo

install: $(VENV)/.installed

notebooks: install
	$(BIN)/pip install --quiet anywidget jupyterlab matplotlib pillow
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

refresh-notebooks: install $(VENV)/.views
	$(BIN)/python tools/refresh_notebooks.py

# For editing. The next target that needs the package installs the optimised build again.
quick: $(VENV)/.tools
	rm -f $(VENV)/.installed
	$(DEVELOP) --profile quick
	$(BIN)/pytest -q $(TESTS)

test: install $(VENV)/.tools
	cargo test --locked
	$(BIN)/pytest -q

test-expert: install $(VENV)/.tools
	$(BIN)/pytest -q tests/agents/long_expert.py

test-views: install $(VENV)/.tools $(VENV)/.views
	$(BIN)/pytest -q -W default --disable-warnings tests/views

# Under the newest JAX that this Python has, and the oldest that the extra allows, side by side.
test-jax: export PYTHONPATH := $(abspath python)
test-jax: install $(VENV)/.tools $(JAX_VENV)/.jax $(OLD_JAX_VENV)/.jax
	$(OLD_JAX_VENV)/bin/pytest -q -p no:cacheprovider tests/jit & oldest=$$!; \
		$(JAX_VENV)/bin/pytest -q tests/jit; newest=$$?; wait $$oldest && exit $$newest
	$(BIN)/mypy --python-executable $(JAX_VENV)/bin/python --follow-imports silent python/game2048/jax/*.py

# RLlib pins an older Gymnasium, so the environment's own tests run here again.
test-trainers: export PYTHONPATH := $(abspath python)
test-trainers: install $(TRAINERS_VENV)/.libraries
	$(TRAINERS_VENV)/bin/pytest -q
	$(TRAINERS_VENV)/bin/pytest -q --disable-warnings tests/trainers
	$(BIN)/mypy --python-executable $(TRAINERS_VENV)/bin/python --follow-imports silent python/game2048/_adapters

test-llm: export PYTHONPATH := $(abspath python)
test-llm: install $(VENV)/.tools $(TRAINERS_VENV)/.llm
	$(TRAINERS_VENV)/bin/pytest -q --disable-warnings tests/llm
	$(BIN)/mypy --python-executable $(TRAINERS_VENV)/bin/python --follow-imports silent \
		python/game2048/_adapters/openenv.py python/game2048/_cli/serving.py

lint: install $(VENV)/.tools
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	PYO3_PYTHON="$(abspath $(BIN)/python)" cargo clippy --locked --all-targets --features python -- -D warnings
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cp Cargo.lock fuzz/
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target --no-default-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest game2048._core

format: $(VENV)/.tools
	cargo fmt
	cargo fmt --manifest-path fuzz/Cargo.toml
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench: $(BENCH_VENV)/.peers
	$(BENCH_VENV)/bin/pip install --quiet .
	$(BENCH_VENV)/bin/python benches/compare.py $(PICTURE)
	$(BENCH_VENV)/bin/python benches/own_network.py
	$(BENCH_VENV)/bin/python benches/jax_speed.py
	$(BENCH_VENV)/bin/python benches/tasks.py
	$(BENCH_VENV)/bin/python benches/tree_search.py
	$(BENCH_VENV)/bin/python benches/text_speed.py
	$(if $(COMMITS),$(MAKE) bench-against)

bench-against: install
	$(BIN)/python benches/against.py $(or $(COMMITS),HEAD)

pretrained: install $(VENV)/.tools
	$(BIN)/python tools/pretrain.py

soak: install $(VENV)/.tools
	$(BIN)/python benches/soak.py

# Needs a nightly Rust and cargo-fuzz.
fuzz: install $(JAX_VENV)/.jax
	$(BIN)/pip install --quiet atheris
	$(BIN)/python fuzz/targets.py corpus fuzz/corpus/readers
	cp Cargo.lock fuzz/
	cargo +nightly fuzz run readers -- -max_total_time=$(FUZZ_SECONDS) -timeout=10
	for target in saves batches weights trajectories boards arrays; do \
		$(BIN)/python fuzz/targets.py $$target -max_total_time=$(FUZZ_SECONDS) -timeout=10 -len_control=0 || exit; \
	done
	PYTHONPATH=python $(JAX_VENV)/bin/python fuzz/xla_handler.py $(FUZZ_SECONDS)

# The Python tests on a build with AddressSanitizer and overflow checks. Needs a nightly Rust and GCC.
SANITIZED := target/sanitized
sanitize: install $(VENV)/.tools
	RUSTFLAGS="-Zsanitizer=address -Zexternal-clangrt" PYO3_PYTHON="$(abspath $(BIN)/python)" \
		PYO3_BUILD_EXTENSION_MODULE=1 cargo +nightly build --features python --target $(HOST) --target-dir $(SANITIZED)
	rm -rf $(SANITIZED)/game2048 && cp -r python/game2048 $(SANITIZED)
	cp $(SANITIZED)/$(HOST)/debug/libgame2048.so $(SANITIZED)/game2048/_core.abi3.so
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc \
		PYTHONPATH="$(abspath $(SANITIZED))" $(BIN)/pytest -q -m "not heavy"

# The sdist, and from it a wheel for Linux with glibc 2.17 or later. A free-threaded Python gets its own.
dist: $(VENV)/.created
	$(BIN)/pip install --quiet ziglang==0.17.1
	rm -rf dist
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --locked --sdist --zig --compatibility manylinux2014 \
		--interpreter "$(abspath $(BIN)/python)" --out dist

test-dist: dist
	.ci/test-dist

clean:
	rm -rf $(VENV) $(TRAINERS_VENV) $(JAX_VENV) $(OLD_JAX_VENV) $(BENCH_VENV) .bench dist target fuzz/target python/game2048/*.so

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet 'maturin>=1.9.4,<2'
	touch $@

$(VENV)/.installed: $(VENV)/.created $(SOURCES)
	$(DEVELOP) --release
	touch $@

$(VENV)/.tools: $(VENV)/.created requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

$(VENV)/.views: $(VENV)/.created requirements-views.txt
	$(BIN)/pip install --quiet -r requirements-views.txt
	touch $@

$(TRAINERS_VENV)/.libraries: requirements-trainers.txt
	$(PYTHON) -m venv $(TRAINERS_VENV)
	$(TRAINERS_VENV)/bin/pip install --quiet -r requirements-trainers.txt
	touch $@

$(TRAINERS_VENV)/.llm: $(TRAINERS_VENV)/.libraries requirements-llm.txt
	$(TRAINERS_VENV)/bin/pip install --quiet -r requirements-trainers.txt -r requirements-llm.txt
	touch $@

$(OLD_JAX_VENV)/.jax: OLDEST = jax==0.6.2
$(JAX_VENV)/.jax $(OLD_JAX_VENV)/.jax: requirements-jax.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r requirements-jax.txt $(OLDEST)
	$(@D)/bin/pip install --quiet --no-deps --ignore-requires-python mctx==0.0.71
	touch $@

$(BENCH_VENV)/.peers: benches/requirements.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet -r benches/requirements.txt
	$(BENCH_VENV)/bin/pip install --quiet --no-deps --ignore-requires-python tile-match-gym==1.0.6 mctx==0.0.71
	touch $@
