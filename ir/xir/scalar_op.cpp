#include "ir/xir/scalar_op.h"
