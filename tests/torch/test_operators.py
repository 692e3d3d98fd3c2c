"""Operators of <heddle/interop/torch.hpp> inside PyTorch. It uses a GPU too if there is one."""

import os
import sys
import unittest
from pathlib import Path

import torch
from torch.testing import assert_close
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "examples" / "pytorch"))

from train import in_pytorch, train_together  # noqa: E402

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def build() -> str:
    folder = Path(os.environ["HEDDLE_BUILD_DIR"], "torch")
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / ("operators.cu" if DEVICE == "cuda" else "operators.cpp")
    source.write_text(f'#include "{HERE}/operators.cpp"\n')
    library: str = cpp_extension.load(
        "operators",
        [str(source)],
        extra_cflags=["-std=c++20"],
        extra_cuda_cflags=["-std=c++20"],
        extra_include_paths=[str(ROOT / "include"), str(ROOT / "kernels")],
        build_directory=str(folder),
        is_python_module=False,
    )
    return library


def noise(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device=DEVICE).requires_grad_()


def mix(x: torch.Tensor, taps: torch.Tensor, gain: float = 0.5) -> torch.Tensor:
    return torch.ops.heddle_example.mix(x, taps, gain)


def pick(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.ops.heddle_test.pick(4, a, b, torch.arange(len(a), device=DEVICE) % a.shape[1])


def copies_in(profile: torch.profiler.profile) -> list[str]:
    return [
        event.name for event in profile.events() if event.name in {"aten::copy_", "aten::clone"}
    ]


class Operators(unittest.TestCase):
    library: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.library = build()
        torch.backends.cudnn.allow_tf32 = False

    def setUp(self) -> None:
        torch.manual_seed(0)

    def test_values_and_gradients_are_pytorchs_in_any_strides(self) -> None:
        x, taps = noise(2, 5, 7, 6), noise(5, 3, 3)
        last = x.contiguous(memory_format=torch.channels_last)
        for given in x, last, x.transpose(2, 3), x[:, :, 1::2], x[:0]:
            found, wanted = mix(given, taps), in_pytorch(given, taps, 0.5)
            assert_close(found, wanted)
            for dy in torch.randn_like(wanted), wanted.new_ones(()).expand(wanted.shape):
                for variables in [given, taps], [given], [taps]:
                    assert_close(
                        *(
                            torch.autograd.grad(y, variables, dy, retain_graph=True)
                            for y in (found, wanted)
                        ),
                        rtol=1e-4,
                        atol=1e-4,
                    )

    def test_both_formats_are_kept_without_a_copy(self) -> None:
        taps = noise(5, 3, 3)
        for memory_format in torch.contiguous_format, torch.channels_last:
            x = noise(2, 5, 7, 6).contiguous(memory_format=memory_format)
            with torch.profiler.profile() as profile:
                y = mix(x, taps)
                (dx,) = torch.autograd.grad(y, x, y)
            self.assertEqual((y.stride(), dx.stride()), (x.stride(), x.stride()))
            self.assertEqual(copies_in(profile), [])
        with torch.profiler.profile() as profile:
            mix(x[:, :, ::2], taps)
        self.assertNotEqual(copies_in(profile), [])

    def test_only_the_needed_gradients_are_made(self) -> None:
        y = mix(noise(2, 5, 7, 6).detach(), noise(5, 3, 3))
        with torch.profiler.profile(record_shapes=True) as profile:
            y.backward(y)
        (call,) = [e for e in profile.events() if e.name == "heddle_example::mix_backward"]
        self.assertEqual(call.concrete_inputs[-2], 0b10)

    def test_gradcheck_passes_and_inputs_may_share_memory(self) -> None:
        a, b = noise(3, 4, dtype=torch.float64), noise(3, 4, dtype=torch.float64)
        self.assertEqual(pick(a, b).shape, (3, 4))
        self.assertTrue(torch.autograd.gradcheck(pick, (a, b)))
        self.assertTrue(torch.autograd.gradcheck(lambda x: pick(x, x), a))
        self.assertTrue(torch.autograd.gradcheck(lambda x: pick(x[1:], x[:-1]), a))

    def test_a_mask_is_the_same_whatever_becomes_of_saved_tensors(self) -> None:
        x = noise(1, 4, 3, 3).contiguous(memory_format=torch.channels_last)
        with torch.autograd.graph.saved_tensors_hooks(lambda t: t.contiguous(), lambda t: t):
            y = torch.ops.heddle_test.drop(x)
        assert_close(torch.autograd.grad(y.sum(), x)[0], y / x)

    def test_a_second_derivative_is_an_error(self) -> None:
        x = noise(1, 2, 4, 4)
        (dx,) = torch.autograd.grad(mix(x, noise(2, 3, 3)).sum(), x, create_graph=True)
        with self.assertRaisesRegex(RuntimeError, "mix_backward is not implemented"):
            dx.sum().backward()

    def test_integers_have_no_gradient(self) -> None:
        x = noise(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
        best = torch.ops.heddle_test.best(x)
        assert_close(best, x.reshape(6, 20).argmax(1).int())
        self.assertFalse(best.requires_grad)

    def test_opcheck_passes(self) -> None:
        x, taps = noise(2, 5, 7, 6), noise(5, 3, 3)
        last = x.detach().contiguous(memory_format=torch.channels_last).requires_grad_()
        a, labels = noise(3, 4, dtype=torch.float64), torch.tensor([0, 3, 1], device=DEVICE)
        for operator, arguments in (
            (torch.ops.heddle_example.mix, (x, taps, 0.5)),
            (torch.ops.heddle_example.mix, (last, taps.detach(), 2.0)),
            (torch.ops.heddle_test.pick, (4, a, a.detach() + 1, labels)),
            (torch.ops.heddle_test.best, (x.detach(),)),
        ):
            results = torch.library.opcheck(operator, arguments)
            self.assertEqual(set(results.values()), {"SUCCESS"})

    def test_it_compiles_whole_and_once_for_all_batches(self) -> None:
        def loss(x: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
            return mix(2 * x, taps).square().mean()

        compiled, taps = torch.compile(loss, fullgraph=True), noise(5, 3, 3)
        for batch, stance in (2, "default"), (5, "fail_on_recompile"):
            x = noise(batch, 5, 7, 6)
            torch._dynamo.mark_dynamic(x, 0)
            with torch.compiler.set_stance(stance):
                found = torch.autograd.grad(compiled(x, taps), [x, taps])
            assert_close(found, torch.autograd.grad(loss(x, taps), [x, taps]))

    def test_autocast_follows_the_first_tensor(self) -> None:
        x, taps = noise(2, 5, 7, 6), noise(5, 3, 3)
        with torch.autocast(DEVICE, torch.bfloat16):
            self.assertEqual(mix(x, taps).dtype, torch.float32)
            self.assertEqual(mix(x.half(), taps).dtype, torch.float32)  # it has no half
            y = mix(x.bfloat16(), taps)
        self.assertEqual(y.dtype, torch.bfloat16)
        wanted = in_pytorch(x, taps, 0.5)
        assert_close(y.float(), wanted, rtol=0.03, atol=0.03)
        assert_close(*(torch.autograd.grad(z.sum(), taps) for z in (y, wanted)), rtol=0.1, atol=0.2)

    def test_bad_arguments_are_named(self) -> None:
        x, taps = noise(2, 5, 7, 6), noise(5, 3, 3)
        for arguments, words in (
            ((x[0], taps), 'argument 0 needs the axes "nchw", but has the shape .5, 7, 6.'),
            ((x, noise(5, 3, 2)), "argument 1 needs the extent 3 on axis 's'"),
            ((x, taps.bfloat16()), "argument 1 needs the dtype Float, but has BFloat16"),
            (
                (x.double(), taps),
                "the dtype is Double, but it is compiled only for .Float, BFloat16",
            ),
            ((x, taps.to("meta")), "argument 1 is on meta"),
            ((x, taps[:4]), "heddle::conv: axis 'c' has extent"),
        ):
            with self.subTest(words), self.assertRaisesRegex(RuntimeError, words):
                mix(*arguments)

    @unittest.skipUnless(DEVICE == "cuda", "it needs a GPU")
    def test_it_runs_on_the_current_stream(self) -> None:
        """On any other stream it would read its input before that is written."""
        x, taps = torch.zeros(2, 3, 8, 8, device="cuda"), torch.ones(3, 3, 3, device="cuda")
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(100_000_000)
            x.fill_(0.1)
            assert_close(mix(x, taps), in_pytorch(x, taps, 0.5))

    def test_two_processes_train_it(self) -> None:
        train_together(self.library)


if __name__ == "__main__":
    unittest.main()
