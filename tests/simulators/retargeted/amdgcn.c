// Runs one launch of a kernel that was written for an AMD GPU, and defines its intrinsics. Where work-items
// wait for each other, each is a fiber, and they take turns.

#include <fcntl.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "launch.h"

enum { max_work_items = 1024, stack_bytes = 256 << 10 };

static struct Launch* launch;
static long group[3];
static long work_items, current, running, waiting, barriers_passed;
static unsigned short hidden_arguments[128];
static ucontext_t scheduler, fibers[max_work_items];
static char stacks[max_work_items][stack_bytes], has_ended[max_work_items];
static long offered[max_work_items];

static void yield(void) { swapcontext(&fibers[current], &scheduler); }

int amdgcn_workgroup_id_x(void) { return group[0]; }
int amdgcn_workgroup_id_y(void) { return group[1]; }
int amdgcn_workgroup_id_z(void) { return group[2]; }
int amdgcn_workitem_id_x(void) { return current % launch->group_size[0]; }
int amdgcn_workitem_id_y(void) { return current / launch->group_size[0] % launch->group_size[1]; }
int amdgcn_workitem_id_z(void) { return current / launch->group_size[0] / launch->group_size[1]; }
void* amdgcn_implicitarg_ptr(void) { return hidden_arguments; }

void amdgcn_s_barrier(void) {
  const long mine = barriers_passed;
  if (++waiting == work_items) waiting = 0, ++barriers_passed;
  do yield();
  while (barriers_passed == mine);
}

/// The lanes of a wavefront reach this in the same turn.
long amdgcn_readlane_i64(long value, unsigned lane) {
  offered[current] = value;
  yield();
  const long taken = offered[current - current % launch->warp_size + lane % launch->warp_size];
  yield();
  return taken;
}

int amdgcn_readlane_i1(int value, unsigned lane) { return amdgcn_readlane_i64(value & 1, lane); }
int amdgcn_readlane_i32(int value, unsigned lane) { return amdgcn_readlane_i64(value, lane); }
int amdgcn_ds_bpermute(unsigned byte_of_lane, int value) {
  return amdgcn_readlane_i64(value, byte_of_lane / 4);
}

double amdgcn_readlane_f64(double value, unsigned lane) {
  union {
    double real;
    long bits;
  } item = {value};
  item.bits = amdgcn_readlane_i64(item.bits, lane);
  return item.real;
}

static void run_work_item(void) {
  long* const words = launch->words;
  switch (launch->kernel) {
#include "calls.h"
  }
  has_ended[current] = 1;
  --running;
}

static void run_group_as_fibers(void) {
  for (long i = 0; i < work_items; ++i) {
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = stack_bytes};
    fibers[i].uc_link = &scheduler;
    makecontext(&fibers[i], run_work_item, 0);
    has_ended[i] = 0;
  }
  for (running = work_items; running > 0;) {
    for (current = 0; current < work_items; ++current) {
      if (!has_ended[current]) swapcontext(&scheduler, &fibers[current]);
    }
  }
}

int main(void) {
  const int file = open(LAUNCH_FILE, O_RDWR);
  launch = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (long i = 1; i <= launch->buffers; ++i) launch->words[i] += (long)launch;
  for (int axis = 0; axis < 3; ++axis) hidden_arguments[6 + axis] = launch->group_size[axis];
  work_items = launch->group_size[0] * launch->group_size[1] * launch->group_size[2];

  for (group[2] = 0; group[2] < launch->groups[2]; ++group[2]) {
    for (group[1] = 0; group[1] < launch->groups[1]; ++group[1]) {
      for (group[0] = 0; group[0] < launch->groups[0]; ++group[0]) {
        if (launch->synchronises) {
          run_group_as_fibers();
        } else {
          for (current = 0; current < work_items; ++current) run_work_item();
        }
      }
    }
  }
}
