-- Nsight Compute on the cases of a script, by the manual's recipe.
local need = require "need"
local t = require "testing"

local ncu = {}

-- `options` are ncu's and `arguments` those of `gpubench run`. It leaves the card's clocks alone.
function ncu.command(folder, options, arguments)
  local words = { "ncu", "--clock-control", "none", "--nvtx", "--nvtx-include", "gpubench/" }
  for _, list in ipairs { options, { t.real, "run", "--once" }, arguments } do
    table.move(list, 1, #list, #words + 1, words)
  end
  words.cwd, words.env = folder, need.TOOLS
  local ran = t.command(words)
  assert(not ran.stdout:find "==ERROR==", ran.stdout)
  return ran
end

-- The metrics of each kernel, in the order of their launches, with its `name`.
function ncu.read(folder, metrics, arguments)
  local options = { "--csv", "--print-units", "base", "--metrics", table.concat(metrics, ",") }
  local kernels, titles = {}, nil
  for line in ncu.command(folder, options, arguments).stdout:gmatch '\n(".-")%f[\n]' do
    local cells = {}
    for cell in (line:sub(2) .. ',"'):gmatch '(.-)","' do
      cells[#cells + 1] = cell
      if titles then cells[titles[#cells]] = cell end
    end
    if titles then
      local place = tonumber(cells.ID) + 1
      kernels[place] = kernels[place] or { name = cells["Kernel Name"] }
      kernels[place][cells["Metric Name"]] = tonumber((cells["Metric Value"]:gsub(",", "")))
    end
    titles = titles or cells
  end
  return kernels
end

return ncu
