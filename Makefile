# Works in a virtual environment of its own, on the pip wheels of ROS 2. `make test ROS=kilted`
# takes the other distribution.
PYTHON ?= python$(strip $(shell cat .python-version))
NEWEST_PYTHON ?= python3.15
ROS ?= jazzy
VENV ?= .venv-$(ROS)
BIN = $(VENV)/bin

# The wheels must not meet a system ROS that this shell has sourced.
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH
unexport ROS_DISTRO ROS_LOCALHOST_ONLY RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
unexport FASTRTPS_DEFAULT_PROFILES_FILE FASTDDS_DEFAULT_PROFILES_FILE
unexport ROS_DISCOVERY_SERVER ROS_STATIC_PEERS ROS_SECURITY_ENABLE

# $(call environment,PYTHON,FOLDER) makes an empty virtual environment.
define environment
@$(1) -c '' 2>/dev/null || { \
	echo 'This needs $(1), which is not installed. Get it from python.org, or with'; \
	echo '`uv python install $(1:python%=%)`. To use another, add PYTHON=/path/to/python.'; \
	exit 1; }
$(1) -m venv --clear $(2)
endef

.PHONY: demo test test-newest lint

demo: $(VENV)/base
	@if $(BIN)/python -c 'import rclpy' 2>/dev/null; then \
		$(BIN)/python -m acanet_ros.demo; \
	else \
		echo 'There are no ROS wheels for this machine, so the demo runs without the node.'; \
		$(BIN)/acanet demo; \
	fi

test: $(VENV)/development
	$(BIN)/python -m pytest

# The core and the command line on the newest Python, which has no ROS, Open3D or ONNX Runtime yet.
test-newest: .venv-newest/development
	ACANET_STRICT_SKIPS= .venv-newest/bin/python -m pytest test/core

lint: $(VENV)/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(VENV)/base: setup.py requirements.txt .python-version
	$(call environment,$(PYTHON),$(VENV))
	$(BIN)/python -m pip install -e '.[$(ROS)]'
	touch $@

$(VENV)/development: $(VENV)/base
	$(BIN)/python -m pip install -e '.[$(ROS),map,export,train,test,lint]'
	touch $@

.venv-newest/development: setup.py requirements.txt
	$(call environment,$(NEWEST_PYTHON),.venv-newest)
	.venv-newest/bin/python -m pip install -e '.[train,test]'
	touch $@
