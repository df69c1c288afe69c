# The half of python.module that runs in the user's interpreter.
EMBED += $(shell find bindings/python -name '*.py')
TEST_PACKAGES += python3-numpy python3-venv libpython3-dev
