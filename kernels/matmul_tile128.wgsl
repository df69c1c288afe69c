// c = a b for row-major a (m by k) and b (k by n), of any size. A workgroup of 16 by 16 threads
// makes a 128 by 128 tile of c. Each thread makes 8 rows of it, and in each 4 columns of the left
// half and 4 of the right. The sums have names, so that they are sure to stay in registers.
struct Size { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
var<push_constant> size: Size;

// With rows of 17, the rows that neighbouring threads read lie in different banks.
var<workgroup> a_tile: array<array<f32, 17>, 128>;
var<workgroup> b_tile: array<array<vec4f, 32>, 16>;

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
fn matmul_tile128(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) t: vec3u) {
    let top = t.y * 8;
    let row = group.y * 128 + top;
    let column = group.x * 128 + t.x * 4;
    var left0: vec4f; var right0: vec4f; var left1: vec4f; var right1: vec4f;
    var left2: vec4f; var right2: vec4f; var left3: vec4f; var right3: vec4f;
    var left4: vec4f; var right4: vec4f; var left5: vec4f; var right5: vec4f;
    var left6: vec4f; var right6: vec4f; var left7: vec4f; var right7: vec4f;
    for (var first = 0u; first < size.k; first += 16) {
        var from_a: array<f32, 8>;
        var from_b: array<vec4f, 2>;
        for (var i = 0u; i < 8; i++) {
            from_a[i] = element(&a, size.m, size.k, row + i, first + t.x);
            from_b[i / 4][i % 4] =
                element(&b, size.k, size.n, first + t.y, column + i / 4 * 64 + i % 4);
        }
        for (var i = 0u; i < 8; i++) {
            a_tile[top + i][t.x] = from_a[i];
        }
        b_tile[t.y][t.x] = from_b[0];
        b_tile[t.y][t.x + 16] = from_b[1];
        workgroupBarrier();
        for (var step = 0u; step < 16; step++) {
            let left = b_tile[step][t.x];
            let right = b_tile[step][t.x + 16];
            let a0 = a_tile[top + 0][step]; left0 += a0 * left; right0 += a0 * right;
            let a1 = a_tile[top + 1][step]; left1 += a1 * left; right1 += a1 * right;
            let a2 = a_tile[top + 2][step]; left2 += a2 * left; right2 += a2 * right;
            let a3 = a_tile[top + 3][step]; left3 += a3 * left; right3 += a3 * right;
            let a4 = a_tile[top + 4][step]; left4 += a4 * left; right4 += a4 * right;
            let a5 = a_tile[top + 5][step]; left5 += a5 * left; right5 += a5 * right;
            let a6 = a_tile[top + 6][step]; left6 += a6 * left; right6 += a6 * right;
            let a7 = a_tile[top + 7][step]; left7 += a7 * left; right7 += a7 * right;
        }
        workgroupBarrier();
    }
    store(row + 0, column, left0); store(row + 0, column + 64, right0);
    store(row + 1, column, left1); store(row + 1, column + 64, right1);
    store(row + 2, column, left2); store(row + 2, column + 64, right2);
    store(row + 3, column, left3); store(row + 3, column + 64, right3);
    store(row + 4, column, left4); store(row + 4, column + 64, right4);
    store(row + 5, column, left5); store(row + 5, column + 64, right5);
    store(row + 6, column, left6); store(row + 6, column + 64, right6);
    store(row + 7, column, left7); store(row + 7, column + 64, right7);
}
