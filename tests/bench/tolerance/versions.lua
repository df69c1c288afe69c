-- Judges every version of the corpus by each rule. A metric's name is a version, and its value the
-- rules that passed it.
benchmark "corpus" {
  axes = { half = { "first", "second" }, small = { false } },
  timeout = 900,
  setup = function(p)
    local driver, metrics = python.module { file = "driver.py", arrays = "torch" }, {}
    for _, row in ipairs(driver:func "versions":call { args = { p.half } }) do
      local call = { args = { p.half, row, p.small }, returns = row.type }
      local got, references = table.unpack(driver:func "compute":call(call))
      local passed = {}
      for name, reference in pairs(references) do
        reference.gpubench = pcall(expect, got, reference.want)
        for _, rule in ipairs { "gpubench", "assert_close", "kernelbench" } do
          passed[#passed + 1] = reference[rule] and rule .. "/" .. name or nil
        end
      end
      local label = row.is_right and "right" or "wrong"
      local key = ("%s: %s, %s, %s"):format(label, row.operation, row.type, row.version)
      metrics[key] = table.concat(passed, " ")
    end
    return { metrics = metrics }
  end,
}
