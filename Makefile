# Each target installs what it needs first. They use a sourced ROS 2, or else its wheels in .venv.
.PHONY: demo test test-installs test-oldest lint setup clean

# make demo SCENE=walking
demo: setup
	@scripts/run install/ssl_bnp/lib/ssl_bnp/demo $(SCENE)

# make test ARGS="-k bag"
test:
	@scripts/setup requirements/apt-test.txt
	@scripts/run python test/ros/message_packages.py
	scripts/run pytest $(ARGS)

# The last commit as a wheel, through pip and git, and in a colcon workspace.
test-installs: setup
	.venv/bin/pytest -q -p no:cacheprovider test/installs

# Needs python3.10.
test-oldest:
	@scripts/test-oldest

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

setup:
	@scripts/setup

clean:
	rm -rf .venv .venv-* build dist install
