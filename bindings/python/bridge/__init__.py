"""The half of python.module that runs in the user's interpreter, as the package _gpubench."""
