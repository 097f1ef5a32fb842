#include "runtime/devices/accelerator.h"
