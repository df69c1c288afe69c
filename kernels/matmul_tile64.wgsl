// c = a b for row-major a (m by k) and b (k by n), of any size. A workgroup of 16 by 16 threads
// makes a 64 by 64 tile of c, and each thread 4 by 4 of it.
struct Size { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
var<push_constant> size: Size;

// With rows of 17, the rows that neighbouring threads read lie in different banks.
var<workgroup> a_tile: array<array<f32, 17>, 64>;
var<workgroup> b_tile: array<array<vec4f, 16>, 16>;

// Outside its matrix an element counts as zero.
fn element(data: ptr<storage, array<f32>>, rows: u32, columns: u32, row: u32, column: u32) -> f32 {
    if row < rows && column < columns {
        return data[row * columns + column];
    }
    return 0;
}

fn store(row: u32, column: u32, sums: vec4f) {
    for (var i = 0u; i < 4; i++) {
        if row < size.m && column + i < size.n {
            c[row * size.n + column + i] = sums[i];
        }
    }
}

@compute @workgroup_size(16, 16)
fn matmul_tile64(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) t: vec3u) {
    let row = group.y * 64 + t.y * 4;
    let column = group.x * 64 + t.x * 4;
    var sums: array<vec4f, 4>;
    for (var first = 0u; first < size.k; first += 16) {
        var from_a: vec4f;
        var from_b: vec4f;
        for (var i = 0u; i < 4; i++) {
            from_a[i] = element(&a, size.m, size.k, row + i, first + t.x);
            from_b[i] = element(&b, size.k, size.n, first + t.y, column + i);
        }
        for (var i = 0u; i < 4; i++) {
            a_tile[t.y * 4 + i][t.x] = from_a[i];
        }
        b_tile[t.y][t.x] = from_b;
        workgroupBarrier();
        for (var step = 0u; step < 16; step++) {
            let across = b_tile[step][t.x];
            for (var i = 0u; i < 4; i++) {
                sums[i] += a_tile[t.y * 4 + i][step] * across;
            }
        }
        workgroupBarrier();
    }
    for (var i = 0u; i < 4; i++) {
        store(row + i, column, sums[i]);
    }
}
