#version 450
// kernels/matmul_tile16.wgsl as one would write it in GLSL.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) buffer C { float c[]; };
layout(push_constant) uniform Size { uint m, n, k; };

shared float a_tile[16][16], b_tile[16][16];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, t = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint first = 0; first < k; first += 16) {
        float from_a = at.y < m && first + t.x < k ? a[at.y * k + first + t.x] : 0;
        float from_b = first + t.y < k && at.x < n ? b[(first + t.y) * n + at.x] : 0;
        a_tile[t.y][t.x] = from_a;
        b_tile[t.y][t.x] = from_b;
        barrier();
        for (uint i = 0; i < 16; i++)
            sum += a_tile[t.y][i] * b_tile[i][t.x];
        barrier();
    }
    if (at.y < m && at.x < n)
        c[at.y * n + at.x] = sum;
}
