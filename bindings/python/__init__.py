"""gpubench's Python code, which the interpreter knows as the package _gpubench.

The modules here exchange arrays, values, streams and failures, and do not care who started Python.
Those in embed/bridge are for an interpreter that gpubench started inside a worker.
"""
