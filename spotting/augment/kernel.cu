// Renders a batch in one pass: one block for each frame. reference.py says the same in torch.

struct Layer {  // kernel.py lays out the same fields
  const unsigned char* frames;
  int count, height, width, first, top, left, flip;
  float blur, hue, saturation, brightness, contrast, weight;
  int warped;
  float warp[2][3];
};

constexpr int MOST_LAYERS = 2;
enum Format { FLOAT32, FLOAT16, BFLOAT16 };

// What a block works out about a layer before it visits the pixels.
struct Shown {
  Layer layer;
  const unsigned char* frame;  // null on padding
  float taps[7];  // of the blur, with a 0 at either end
  float grey;
};

__device__ float luma(float3 c) { return 0.299f * c.x + 0.587f * c.y + 0.114f * c.z; }

__device__ float3 away_from(float grey, float3 c, float factor) {
  return make_float3(__saturatef(grey + factor * (c.x - grey)),
                     __saturatef(grey + factor * (c.y - grey)),
                     __saturatef(grey + factor * (c.z - grey)));
}

__device__ float ramp(float sixths) {
  float k = sixths - 6 * floorf(sixths * (1.f / 6));
  return __saturatef(fminf(k, 4 - k));
}

__device__ float3 turn_hue(float3 c, float turns) {
  float value = fmaxf(c.x, fmaxf(c.y, c.z)), chroma = value - fminf(c.x, fminf(c.y, c.z));
  float scale = __fdividef(1, fmaxf(chroma, 1e-9f));
  float sixths = 6 * turns + (value == c.x   ? (c.y - c.z) * scale
                              : value == c.y ? 2 + (c.z - c.x) * scale
                                             : 4 + (c.x - c.y) * scale);
  return make_float3(value - chroma * ramp(sixths + 5), value - chroma * ramp(sixths + 3),
                     value - chroma * ramp(sixths + 1));
}

__device__ void add_pixel(float3& sum, const unsigned char* pixel, float weight) {
  sum.x += weight * __ldg(pixel);
  sum.y += weight * __ldg(pixel + 1);
  sum.z += weight * __ldg(pixel + 2);
}

// The weight of the i-th pixel from a place that lies `part` of the way to the next.
template <int REACH>
__device__ float tap(const Shown& shown, int i, float part) {
  if (REACH == 0) return i ? part : 1 - part;
  return (1 - part) * shown.taps[i + 3] + part * shown.taps[i + 2];
}

// The frame, blurred as far as REACH, at a pixel or BETWEEN it and the next ones.
template <int REACH, bool BETWEEN>
__device__ float3 gather(const Shown& shown, int y, int x, float down, float along) {
  const Layer& layer = shown.layer;
  float3 c = make_float3(0, 0, 0);
  for (int i = -REACH; i <= REACH + BETWEEN; i++) {
    int line = min(max(y + i, 0), layer.height - 1) * layer.width;
    float weight = (BETWEEN ? tap<REACH>(shown, i, down) : shown.taps[i + 3]) * (1.f / 255);
    for (int j = -REACH; j <= REACH + BETWEEN; j++) {
      int at = line + min(max(x + j, 0), layer.width - 1);
      float across = BETWEEN ? tap<REACH>(shown, j, along) : shown.taps[j + 3];
      add_pixel(c, shown.frame + 3 * at, weight * across);
    }
  }
  return c;
}

__device__ float3 warped(const Shown& shown, int y, int x) {
  const Layer& layer = shown.layer;
  const float(*warp)[3] = layer.warp;
  float row = fminf(fmaxf(warp[0][0] * y + warp[0][1] * x + warp[0][2], 0), layer.height - 1);
  float column = fminf(fmaxf(warp[1][0] * y + warp[1][1] * x + warp[1][2], 0), layer.width - 1);
  y = row, x = column;
  return layer.blur > 0 ? gather<2, true>(shown, y, x, row - y, column - x)
                        : gather<0, true>(shown, y, x, row - y, column - x);
}

// The colour at a place on the canvas, before contrast. False where the frame does not reach.
__device__ bool colour_at(const Shown& shown, int row, int column, int canvas_width, float3& c) {
  const Layer& layer = shown.layer;
  int y = layer.top + row, x = layer.left + (layer.flip ? canvas_width - 1 - column : column);
  if (y < 0 || y >= layer.height || x < 0 || x >= layer.width) return false;
  if (layer.warped) {
    c = warped(shown, y, x);
  } else if (layer.blur > 0) {
    c = gather<2, false>(shown, y, x, 0, 0);
  } else {
    c = make_float3(0, 0, 0);
    add_pixel(c, shown.frame + 3 * (y * layer.width + x), 1.f / 255);
  }
  if (layer.hue != 0) c = turn_hue(c, layer.hue);
  if (layer.saturation != 1) c = away_from(luma(c), c, layer.saturation);
  if (layer.brightness != 1) c = away_from(0, c, layer.brightness);
  return true;
}

// Summed in a fixed order, so that the same input always gives the same output.
__device__ float mean_luma(const Shown& shown, int height, int width) {
  __shared__ float2 warps[32];
  float2 sum = make_float2(0, 0);
  float3 c;
  for (int at = threadIdx.x; at < height * width; at += blockDim.x)
    if (colour_at(shown, at / width, at % width, width, c)) sum.x += luma(c), sum.y += 1;
  for (int gap = 16; gap; gap /= 2) {
    sum.x += __shfl_down_sync(~0u, sum.x, gap);
    sum.y += __shfl_down_sync(~0u, sum.y, gap);
  }
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = make_float2(0, 0);
  for (int warp = 0; warp < blockDim.x / 32; warp++) sum.x += warps[warp].x, sum.y += warps[warp].y;
  return sum.x / sum.y;
}

__device__ void put(void* output, size_t at, float value, int format) {
  if (format == FLOAT32) {
    static_cast<float*>(output)[at] = value;
    return;
  }
  unsigned short bits;
  if (format == FLOAT16) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  } else {
    unsigned whole = __float_as_uint(value);
    bits = (whole + 0x7fff + (whole >> 16 & 1)) >> 16;
  }
  static_cast<unsigned short*>(output)[at] = bits;
}

extern "C" __global__ void __launch_bounds__(512) render(
    const Layer* layers, int depth, void* output, int format, int height, int width,
    float mean_r, float mean_g, float mean_b, float scale_r, float scale_g, float scale_b) {
  __shared__ Shown stack[MOST_LAYERS];
  int step = blockIdx.x, sample = blockIdx.y;

  if (threadIdx.x < depth) {
    Shown& shown = stack[threadIdx.x];
    const Layer& layer = shown.layer = layers[sample * depth + threadIdx.x];
    long long frame = step - layer.first;
    bool there = frame >= 0 && frame < layer.count;
    shown.frame = there ? layer.frames + frame * layer.height * layer.width * 3 : nullptr;
    float total = 0, variance = fmaxf(layer.blur * layer.blur, 1e-9f);
    for (int i = -2; i <= 2; i++) total += shown.taps[i + 3] = expf(-0.5f * i * i / variance);
    for (int i = 1; i <= 5; i++) shown.taps[i] /= total;
    shown.taps[0] = shown.taps[6] = 0;
  }
  __syncthreads();
  for (int i = 0; i < depth; i++) {
    if (!stack[i].frame || stack[i].layer.contrast == 1) continue;
    float grey = mean_luma(stack[i], height, width);
    if (threadIdx.x == 0) stack[i].grey = grey;
    __syncthreads();
  }

  size_t origin = size_t(sample * gridDim.x + step) * height * width;
  for (int at = threadIdx.x; at < height * width; at += blockDim.x) {
    float3 sum = make_float3(0, 0, 0), c;
    for (int i = 0; i < depth; i++) {
      const Shown& shown = stack[i];
      if (!shown.frame || !colour_at(shown, at / width, at % width, width, c)) continue;
      if (shown.layer.contrast != 1) c = away_from(shown.grey, c, shown.layer.contrast);
      sum.x += shown.layer.weight * (c.x - mean_r);
      sum.y += shown.layer.weight * (c.y - mean_g);
      sum.z += shown.layer.weight * (c.z - mean_b);
    }
    put(output, 3 * (origin + at), sum.x * scale_r, format);
    put(output, 3 * (origin + at) + 1, sum.y * scale_g, format);
    put(output, 3 * (origin + at) + 2, sum.z * scale_b, format);
  }
}
