-- A script whose call has kernels, a memset, a product and a copy, in a stream and in a graph.
return [[
benchmark "b" {
  axes = { how = { "stream", "graph" } },
  setup = function(p)
    local n = 64 * MiB
    local x, y = cuda.alloc("f32", n):fill "random", cuda.alloc("f32", n)
    local a, c = cuda.alloc("bf16", 2048 * 2048):fill "random", cuda.alloc("bf16", 2048 * 2048)
    local scale = cuda.kernel { file = "scale.cu", name = "scale" }
    local large = scale:bind { threads = n, args = { x, y, n } }
    local small = scale:bind { threads = 256, args = { x, y, 256 } }
    local function run()
      small()
      y:memset(0)
      large()
      cublas.gemm { a = a, b = a, c = c, m = 2048, n = 2048, k = 2048 }
      small()
      y:copy_from(x)
    end
    run()
    return { run = p.how == "graph" and cuda.graph(run) or run }
  end,
}]]
