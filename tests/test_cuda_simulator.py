"""The stand-in driver itself, called directly with PTX written for the purpose: it must refuse what a card would."""

import ctypes
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint64, c_void_p

import pytest

from harness import SIMULATORS

INVALID_VALUE, INVALID_CONTEXT, NO_BINARY, INVALID_PTX, UNSUPPORTED_VERSION = 1, 201, 209, 218, 222
ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION, MISALIGNED = 700, 715, 716

# The body finds the buffer in %rd0, the thread's own word of it in %rd1, and the thread's number in %r0.
KERNEL = """
.version {version}
.target {target}
.address_size 64
.visible .entry k(.param .u64 buffer) {{
  .reg .b64 %rd<4>; .reg .b32 %r<4>; .reg .pred %p;
  .shared .align 4 .b8 words[256];
  ld.param.u64 %rd0, [buffer];
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  {body}
  ret;
}}
"""


class Card:
    """A context on the default card, an sm_90, with a stream and a buffer of 64 words."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL(str(SIMULATORS / "libcuda.so.1"))
        self.context, self.stream, self.module, self.buffer = c_void_p(), c_void_p(), c_void_p(), c_uint64()
        assert self.driver.cuInit(0) == 0
        assert self.driver.cuDevicePrimaryCtxRetain(byref(self.context), 0) == 0
        assert self.driver.cuCtxPushCurrent_v2(self.context) == 0
        assert self.driver.cuStreamCreate(byref(self.stream), 0) == 0
        assert self.driver.cuMemAlloc_v2(byref(self.buffer), c_size_t(256)) == 0

    def load(self, body: str = "", version: str = "7.8", target: str = "sm_90") -> int:
        text = KERNEL.format(body=body, version=version, target=target).encode()
        return self.driver.cuModuleLoadDataEx(byref(self.module), text, 0, None, None)

    def launch(self, body: str, block=(64, 1, 1), grid=(1, 1, 1), buffer: c_uint64 | None = None) -> int:
        function = c_void_p()
        assert self.load(body) == 0
        assert self.driver.cuModuleGetFunction(byref(function), self.module, b"k") == 0
        arguments = (c_void_p * 1)(ctypes.addressof(buffer or self.buffer))
        return self.driver.cuLaunchKernel(function, *grid, *block, 0, self.stream, arguments, None)

    def wait(self) -> int:
        return self.driver.cuStreamSynchronize(self.stream)

    def words_after(self, body: str) -> list[int]:
        words = (ctypes.c_int32 * 64)()
        assert self.launch(body + "st.global.u32 [%rd1], %r1;") == 0
        assert self.driver.cuMemcpyDtoHAsync_v2(words, self.buffer, c_size_t(256), self.stream) == 0
        return list(words)


@pytest.fixture
def card() -> Iterator[Card]:
    opened = Card()
    yield opened
    opened.driver.cuCtxPopCurrent_v2(None)
    assert opened.driver.cuDevicePrimaryCtxRelease_v2(0) == 0


@pytest.mark.parametrize(
    ("version", "target", "status"),
    [
        ("6.3", "sm_75", 0),
        ("8.0", "sm_90a", 0),
        ("7.8", "sm_90a", INVALID_PTX),
        ("9.1", "sm_90", UNSUPPORTED_VERSION),
        ("8.6", "sm_100", NO_BINARY),
        ("8.8", "sm_100f", NO_BINARY),
        ("8.0", "sm_91", INVALID_PTX),
    ],
)
def test_the_target_and_the_version_must_fit(card: Card, version: str, target: str, status: int) -> None:
    assert card.load(version=version, target=target) == status


@pytest.mark.parametrize(
    "body",
    [
        "frobnicate.b32 %r1, %r0;",
        "add.sat.s32 %r1, %r0, 1;",
        "mul.f64 %rd2, %rd2, %rd2;",
        "add.s32 %r1, %r0;",
        "add.s32 %r4, %r0, 1;",
        "bra nowhere;",
        ".shared .b8 more[49152];",
    ],
)
def test_code_that_it_does_not_know_is_refused(card: Card, body: str) -> None:
    assert card.load(body) == INVALID_PTX


@pytest.mark.parametrize(
    ("block", "grid"),
    [((1025, 1, 1), (1, 1, 1)), ((64, 32, 1), (1, 1, 1)), ((1, 1, 1), (1, 65536, 1)), ((1, 1, 1), (0, 1, 1))],
)
def test_a_launch_must_be_within_the_limits(card: Card, block: tuple[int, ...], grid: tuple[int, ...]) -> None:
    assert card.launch("", block, grid) == INVALID_VALUE


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("ld.global.u32 %r1, [%rd1+4];", ILLEGAL_ADDRESS),
        ("st.global.u32 [%rd1+-4], 0;", ILLEGAL_ADDRESS),
        ("ld.shared.u32 %r1, [words+256];", ILLEGAL_ADDRESS),
        ("ld.global.u32 %r1, [%rd0+2];", MISALIGNED),
        ("ld.global.v2.u64 {%rd2, %rd3}, [%rd0+8];", MISALIGNED),
        ("setp.lt.u32 %p, %r0, 9; @%p bra a; bar.sync 0; ret; a: bar.sync 0;", ILLEGAL_INSTRUCTION),
        ("setp.eq.u32 %p, %r0, 5; @%p ret; shfl.sync.idx.b32 %r1, %r0, 5, 31, -1;", ILLEGAL_INSTRUCTION),
    ],
)
def test_a_fault_shows_at_the_next_wait_and_stays(card: Card, body: str, status: int) -> None:
    assert card.launch(body) == 0
    assert (card.wait(), card.load()) == (status, status)


def test_a_host_pointer_is_no_address(card: Card) -> None:
    words = (ctypes.c_int32 * 64)()
    host = c_uint64(ctypes.addressof(words))
    assert card.driver.cuMemcpyHtoDAsync_v2(host, words, c_size_t(4), card.stream) == INVALID_VALUE
    assert card.launch("st.global.u32 [%rd1], 1;", buffer=host) == 0
    assert (card.wait(), any(words)) == (ILLEGAL_ADDRESS, False)


def test_memory_must_outlive_the_work_that_uses_it(card: Card) -> None:
    assert card.launch("st.global.u32 [%rd1], 1;") == 0
    assert card.driver.cuMemFree_v2(card.buffer) == 0
    assert card.wait() == ILLEGAL_ADDRESS


def test_calls_need_a_current_context(card: Card) -> None:
    assert card.driver.cuCtxPopCurrent_v2(None) == 0
    assert (card.load(), card.wait()) == (INVALID_CONTEXT, INVALID_CONTEXT)


def test_warps_meet_at_a_barrier(card: Card) -> None:
    body = """mov.u32 %r2, words; mad.lo.u32 %r3, %r0, 4, %r2; st.shared.u32 [%r3], %r0;
              bar.sync 0;
              mad.lo.s32 %r3, %r0, -4, %r2; ld.shared.u32 %r1, [%r3+252];"""
    assert card.words_after(body) == list(range(63, -1, -1))


def test_lanes_that_have_parted_meet_at_a_shuffle(card: Card) -> None:
    body = """mov.u32 %r2, %r0; and.b32 %r3, %r0, 1; setp.eq.u32 %p, %r3, 1; @%p bra odd;
              meet: shfl.sync.bfly.b32 %r1, %r2, 1, 31, -1; bra end;
              odd: neg.s32 %r2, %r0; bra meet;
              end:"""
    assert card.words_after(body) == [thread - 1 if thread % 2 else -thread - 1 for thread in range(64)]


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("mul.hi.s32 %r1, -2147483648, 6;", -3),
        ("shr.s32 %r1, -8, 40;", -1),
        ("shl.b32 %r1, 1, 32;", 0),
        ("bfe.s32 %r1, 0x0F00, 8, 4;", -1),
        ("bfi.b32 %r1, 0, -1, 4, 24;", -268435441),
        ("prmt.b32 %r1, 0x11223380, 0x55667788, 0x7810;", 0x55FF3380),
        ("shf.l.wrap.b32 %r1, 0x80000000, 1, 33;", 3),
        ("cvt.rni.s32.f64 %r1, 0d4004000000000000;", 2),
        ("cvt.rzi.s32.f64 %r1, 0d7FF0000000000000;", 2**31 - 1),
        ("cvt.s32.s8 %r1, 0x180;", -128),
        ("setp.ltu.f64 %p, 0d7FF8000000000000, 0d0000000000000000; selp.s32 %r1, 7, 9, %p;", 7),
        ("setp.ne.f64 %p, 0d7FF8000000000000, 0d0000000000000000; selp.s32 %r1, 7, 9, %p;", 9),
    ],
)
def test_instructions_follow_the_manual(card: Card, body: str, result: int) -> None:
    assert card.words_after(body) == [result] * 64
