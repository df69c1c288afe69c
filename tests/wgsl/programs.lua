-- Runs the programs of lib/programs.lua, and compares what they emit.
for _, program in ipairs(require "lib.programs") do
  benchmark(program.name) {
    setup = function()
      if program.needs and not vulkan.device()[program.needs] then skip("no " .. program.needs) end
      local out = vulkan.alloc("i32", 64)
      vulkan.kernel { source = program.source, language = "wgsl", defines = program.defines }
        :launch { grid = 1, args = { out } }
      local results, emitted = out:download(), {}
      for i = 1, results[0] do emitted[i] = results[i] end
      local got, want = table.concat(emitted, " "), table.concat(program.emits, " ")
      assert(got == want, ("got %s\nwant %s"):format(got, want))
      return {}
    end,
  }
end
