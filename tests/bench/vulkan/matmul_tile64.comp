#version 450
// kernels/matmul_tile64.wgsl as one would write it in GLSL.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) buffer C { float c[]; };
layout(push_constant) uniform Size { uint m, n, k; };

shared float a_tile[64][17];
shared vec4 b_tile[16][16];

void main() {
    uvec2 t = gl_LocalInvocationID.xy;
    uint row = gl_WorkGroupID.y * 64 + t.y * 4, column = gl_WorkGroupID.x * 64 + t.x * 4;
    vec4 sums[4] = vec4[](vec4(0), vec4(0), vec4(0), vec4(0));
    for (uint first = 0; first < k; first += 16) {
        vec4 from_a, from_b;
        for (uint i = 0; i < 4; i++) {
            from_a[i] = row + i < m && first + t.x < k ? a[(row + i) * k + first + t.x] : 0;
            from_b[i] = first + t.y < k && column + i < n ? b[(first + t.y) * n + column + i] : 0;
        }
        for (uint i = 0; i < 4; i++)
            a_tile[t.y * 4 + i][t.x] = from_a[i];
        b_tile[t.y][t.x] = from_b;
        barrier();
        for (uint step = 0; step < 16; step++) {
            vec4 across = b_tile[step][t.x];
            for (uint i = 0; i < 4; i++)
                sums[i] += a_tile[t.y * 4 + i][step] * across;
        }
        barrier();
    }
    for (uint i = 0; i < 4; i++)
        for (uint j = 0; j < 4; j++)
            if (row + i < m && column + j < n)
                c[(row + i) * n + column + j] = sums[i][j];
}
