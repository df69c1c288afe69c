std = "lua54"
max_line_length = 100

stds.script = {
  read_globals = {
    "benchmark", "skip", "expect", "range", "pow2", "KiB", "MiB", "GiB",
    "cuda", "cublas", "vulkan", "host", "python",
  },
}
files["scripts"] = { std = "+script" }
files["tests"] = { std = "+script" }
files["**/types"] = { unused_args = false, allow_defined_top = true, ignore = { "131", "241" } }
