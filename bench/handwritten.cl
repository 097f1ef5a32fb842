// Four workloads as one would first write them in OpenCL, for opencl.py.

kernel void threshold(global double* out, global const double* x) {
  const size_t i = get_global_id(0);
  out[i] = x[i] > 0.5 ? x[i] : 0.0;
}

// A work-item for each row.
kernel void softmax(global double* out, global const double* x, long columns) {
  x += get_global_id(0) * columns;
  out += get_global_id(0) * columns;
  double top = x[0], total = 0;
  for (long j = 1; j < columns; ++j) top = fmax(top, x[j]);
  for (long j = 0; j < columns; ++j) total += out[j] = exp(x[j] - top);
  for (long j = 0; j < columns; ++j) out[j] /= total;
}

// Square matrices, in tiles of 16 by 16.
kernel void matmul(global double* out, global const double* a, global const double* b, long n) {
  local double of_a[16][16], of_b[16][16];
  const size_t column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
  double total = 0;
  for (long first = 0; first < n; first += 16) {
    of_a[y][x] = a[row * n + first + x];
    of_b[y][x] = b[(first + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) total += of_a[y][k] * of_b[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = total;
}

// One step on a square torus.
kernel void life(global long* out, global const long* board, long n) {
  const long j = get_global_id(0), i = get_global_id(1);
  const long left = j == 0 ? n - 1 : j - 1, right = j == n - 1 ? 0 : j + 1;
  const long rows[] = {i == 0 ? n - 1 : i - 1, i, i == n - 1 ? 0 : i + 1};
  long sum = 0;
  for (int k = 0; k < 3; ++k) sum += board[rows[k] * n + left] + board[rows[k] * n + j] + board[rows[k] * n + right];
  out[i * n + j] = sum == 3 || (board[i * n + j] && sum == 4);
}
