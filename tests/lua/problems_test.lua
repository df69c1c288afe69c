-- gpubench new, on the problems of KernelBench and GPU MODE. The scripts run on the CPU here.
local json = require "gpubench.json"
local t = require "testing"
local verifying = require "verifying"

local PROBLEM = [[
import torch
import torch.nn as nn

class Model(nn.Module):
    def __init__(self, width, shape):
        super().__init__()
        self.scale = nn.Parameter(torch.rand([width] + shape[1:]))
        self.drop = nn.Dropout(0.25)

    def forward(self, x, by):
        return self.drop(torch.relu(x) * self.scale * by)

def get_inputs():
    return [torch.rand(16, 40), 3.0]

def get_init_inputs():
    return [40, [1] ]
]]

local function candidate(forward)
  return (PROBLEM:gsub("Model", "ModelNew"):gsub("torch.relu%(x%)", forward))
end

local function new(files, ...)
  local folder = t.folder(files)
  return t.command { t.real, "new", cwd = folder, ... }, folder
end

-- Leaves out torch.compile, which needs a minute of a C++ compiler on the CPU.
local function run(folder, script, python, rivals)
  local path = folder .. "/" .. script
  local text = t.read(path):gsub('DEVICE = "cuda"', 'DEVICE = "cpu"')
  t.write(path, (text:gsub("      reset = glue", '      clock = "host",\n%0')))
  local ran = t.command { t.real, "run", script, "--trust", "--python", python, "--out", "r.json",
    "--max-time", "0.01", "--axis", "by=" .. rivals, cwd = folder }
  ran.cases = json.decode(assert(t.read(folder .. "/r.json"), ran.stderr)).cases
  return ran
end

t.torch_test("a KernelBench problem runs, and a copy does not pass for ReLU", function(python)
  local made, folder = new({
    ["set/1_it's ReLU.py"] = "\xef\xbb\xbf" .. PROBLEM:gsub("\n", "\r\n"),
    ["mine/eager.py"] = candidate "x.clamp(min=0)",
    ["mine/copy.py"] = candidate "x",
  }, "set/1_it's ReLU.py", "mine/eager.py", "mine/copy.py")
  t.contains(made.stdout, "eager PyTorch as the reference", made.stderr)
  t.contains(t.read(folder .. "/set/1_it's ReLU.lua"), '{ "eager", "compile", "eager-2", "copy" }')
  verifying.judge(run(folder, "set/1_it's ReLU.lua", python, "eager,eager-2,copy"), {
    { "by=eager", "reference" },
    { "by=eager-2", "verified" },
    { "by=copy", "failed", "on new data" },
  })
end)

local GPU_MODE = {
  ["utils.py"] = "def add(a, b): return a + b\n",
  ["add/task.yml"] = [[
files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "utils.py", "source": "../utils.py"}
tests:
  - {"size": 3, "seed": 1}
benchmarks:
  - {"size": 40, "seed": 31232, "negate": False, "kind": "dense"}
  - {size: 50, seed: 7, negate: true, kind: dense}
]],
  ["add/reference.py"] = [[
import torch
from utils import add

def ref_kernel(data):
    a, b, out = data
    out[...] = add(a, b)
    return out

def generate_input(size: int, seed: int, negate: bool, kind: str):
    generator = torch.Generator().manual_seed(seed)
    a, b = (torch.randn(size, size, generator=generator) for _ in "ab")
    return -a if negate else a, b, torch.empty(size, size)
]],
  ["add/right.py"] = "import utils\ndef custom_kernel(data): return utils.add(data[1], data[0])\n",
  -- It writes to an argument that the reference leaves alone, and behind PyTorch's back.
  ["add/in_place.py"] = [[
def custom_kernel(data):
    data[0].numpy()[...] += data[1].numpy()
    return data[0]
]],
  ["add/idle.py"] = "def custom_kernel(data): return data[2]\n",
}

t.torch_test("a GPU MODE problem runs at the sizes of its task", function(python)
  local made, folder =
    new(GPU_MODE, "add/reference.py", "add/right.py", "add/in_place.py", "add/idle.py")
  t.equal(made.status, 0, made.stderr)
  verifying.judge(run(folder, "add/reference.lua", python, "right,in_place,idle"), {
    { "by=in_place/kind=dense/negate=false/seed=31232/size=40", "verified" },
    { "by=right/kind=dense/negate=false/seed=31232/size=40", "verified" },
    { "by=right/kind=dense/negate=true/seed=7/size=50", "verified" },
    { "by=idle/kind=dense/negate=false/seed=31232/size=40", "failed", "differs from the ref" },
  })
end)

t.test("without a task the sizes are guesses, and a problem may hold its own candidate", function()
  local text = GPU_MODE["add/reference.py"] .. "\ncustom_kernel = ref_kernel\n"
  local _, folder = new({ ["p.py"] = text }, "p.py")
  t.contains(t.read(folder .. "/p.lua"), "These are guesses")
  local listed = t.command { t.real, "list", "p.lua", cwd = folder }
  t.contains(listed.stdout, "by=custom_kernel/", listed.stderr)
end)

t.test("a candidate that does not fit is refused, and nothing is written", function()
  local files = { ["p.py"] = PROBLEM, ["plain.py"] = "# class ModelNew:\ndef f(x): pass\n" }
  for message, words in pairs {
    ["plain.py defines no ModelNew"] = { "p.py", "plain.py" },
    ["absent.py"] = { "p.py", "absent.py" },
    ["plain.py is no problem to try candidates on"] = { "plain.py", "p.py" },
    ["candidates follow a problem's .py file"] = { "demo", "p.py" },
  } do
    local made, folder = new(files, table.unpack(words))
    t.equal(made.status, 2)
    t.contains(made.stderr, message)
    t.equal(t.command({ "ls", cwd = folder }).stdout, "p.py\nplain.py\n")
  end
end)
