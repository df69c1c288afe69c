# The half of python.module that runs in the user's interpreter.
EMBED += $(wildcard bindings/python/embed/*.py bindings/python/bridge/*.py)
TEST_PACKAGES += python3-numpy python3-venv libpython3-dev
