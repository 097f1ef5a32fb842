#pragma once

/// How the file of a launch starts, for both C and C++. The buffers follow.
struct Launch {
  long kernel;
  long synchronises;  ///< The kernel has a barrier or a shuffle.
  long warp_size;
  long groups[3];
  long group_size[3];
  long buffers;
  long words[512];  ///< The suspect bit, each buffer's offset in the file, and the scalars.
};
