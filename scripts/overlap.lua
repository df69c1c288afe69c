-- An array goes to the card, through a kernel and back, in chunks. On several streams one chunk's
-- copies overlap another's kernel.
local N, CHUNKS, C = 1 << 24, 16, -1.9

benchmark "pipeline" {
  description = "64 MiB in 16 chunks; the kernel takes `steps` multiply-adds for each float",
  axes = { streams = { 1, 2, 4 }, steps = { 2048 } },
  baseline = { streams = 1 },
  setup = function(p)
    local original, data = cuda.alloc("f32", N):fill "random", cuda.alloc("f32", N)
    local input = original:download(host.alloc("f32", N, { pinned = true }))
    local output = host.alloc("f32", N, { pinned = true })
    local kernel = cuda.kernel { file = "fma.cu", name = "plain<float>" }
    local streams, chunks, size = {}, {}, N // CHUNKS
    for i = 0, CHUNKS - 1 do
      local stream, part = streams[i % p.streams] or cuda.stream(), data:view(i * size, size)
      local from, to = input:view(i * size, size), output:view(i * size, size)
      local compute = kernel:bind { threads = size, args = { part, part, C, p.steps, size } }
      streams[i % p.streams] = stream
      chunks[i + 1] = function()
        part:copy_from(from, stream)
        compute(stream)
        to:copy_from(part, stream)
      end
    end
    return {
      cache = "warm",
      run = function()
        for _, chunk in ipairs(chunks) do
          chunk()
        end
      end,
      inputs = { input },
      outputs = { output },
      bytes = 8 * N,
      check = function()
        local want = cuda.alloc("f32", N)
        kernel:launch { threads = N, args = { want, original, C, p.steps, N } }
        expect(data:copy_from(output), want, { rtol = 0 })
      end,
    }
  end,
}
