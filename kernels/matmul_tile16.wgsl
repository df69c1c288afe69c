// c = a b for row-major a (m by k) and b (k by n), of any size. A workgroup of 16 by 16 threads
// makes one tile of c, stepping along k through workgroup memory.
struct Size { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
var<push_constant> size: Size;

var<workgroup> a_tile: array<array<f32, 16>, 16>;
var<workgroup> b_tile: array<array<f32, 16>, 16>;

// Outside its matrix an element counts as zero.
fn element(data: ptr<storage, array<f32>>, rows: u32, columns: u32, row: u32, column: u32) -> f32 {
    if row < rows && column < columns {
        return data[row * columns + column];
    }
    return 0;
}

@compute @workgroup_size(16, 16)
fn matmul_tile16(@builtin(global_invocation_id) at: vec3u, @builtin(local_invocation_id) t: vec3u) {
    var sum = 0.0;
    for (var first = 0u; first < size.k; first += 16) {
        let from_a = element(&a, size.m, size.k, at.y, first + t.x);
        let from_b = element(&b, size.k, size.n, first + t.y, at.x);
        a_tile[t.y][t.x] = from_a;
        b_tile[t.y][t.x] = from_b;
        workgroupBarrier();
        for (var i = 0u; i < 16; i++) {
            sum += a_tile[t.y][i] * b_tile[i][t.x];
        }
        workgroupBarrier();
    }
    if at.y < size.m && at.x < size.n {
        c[at.y * size.n + at.x] = sum;
    }
}
