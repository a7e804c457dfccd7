# Works in a virtual environment of its own, on the pip wheels of ROS 2. `make test ROS=kilted`
# takes the other distribution.
PYTHON ?= python3
ROS ?= jazzy
VENV ?= .venv-$(ROS)
BIN = $(VENV)/bin

# The wheels must not meet a system ROS that this shell has sourced.
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH
unexport ROS_DISTRO ROS_LOCALHOST_ONLY RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
unexport FASTRTPS_DEFAULT_PROFILES_FILE FASTDDS_DEFAULT_PROFILES_FILE
unexport ROS_DISCOVERY_SERVER ROS_STATIC_PEERS ROS_SECURITY_ENABLE

.PHONY: demo test lint

demo: $(VENV)/base
	@if $(BIN)/python -c 'import rclpy' 2>/dev/null; then \
		$(BIN)/python -m acanet_ros.demo; \
	else \
		echo 'There are no ROS wheels for this machine, so the demo runs without the node.'; \
		$(BIN)/acanet demo; \
	fi

test: $(VENV)/development
	$(BIN)/python -m pytest

lint: $(VENV)/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/base: setup.py requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -e '.[$(ROS)]'
	touch $@

$(VENV)/development: $(VENV)/base
	$(BIN)/python -m pip install -e '.[$(ROS),map,export,train,test,lint]'
	touch $@
