# Each target installs what it needs first. They use a sourced ROS 2, or else its wheels in .venv.
.PHONY: demo test lint setup clean

# make demo SCENE=walking
demo: setup
	@scripts/run install/ssl_bnp/lib/ssl_bnp/demo $(SCENE)

# make test ARGS="-k bag"
test: setup
	@scripts/run python test/ros/message_packages.py
	scripts/run pytest $(ARGS)

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

setup:
	@scripts/setup

clean:
	rm -rf .venv .venv-* build dist install
