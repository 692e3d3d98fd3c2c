"""The benchmark's parts that need no GPU."""

import unittest
from dataclasses import replace

import torch

from bench import data, report
from bench.compiler import RowError
from bench.guises import CHANNELS, VARIED, guise
from bench.library import source_of
from bench.rows import ROWS
from bench.spec import Job, Size, f16, tensor

SMALL = Size(most_batch=2, small=True)


def guise_of(row: str, name: str) -> Job:
    job = guise(ROWS[row], name, Size())
    assert job is not None
    return job


class Check(unittest.TestCase):
    job = ROWS["X7"].job(SMALL)

    def test_one_wrong_or_unwritten_element_fails(self) -> None:
        wanted = torch.ones(1000, 1000)
        self.assertEqual(data.checked(self.job, [wanted.clone()], [wanted], 0), 0)
        for value in 1.5, float("nan"):
            got = wanted.clone()
            got[999, 3] = value
            with self.assertRaisesRegex(RowError, "output 0 is off"):
                data.checked(self.job, [got], [wanted], 1e-5)

    def test_outputs_start_as_nan_in_their_layout(self) -> None:
        room = data.poisoned(replace(tensor("nchw", 2, 3, 4, 5), layout="nhwc", lead=1), "cpu")
        self.assertTrue(room.isnan().all())
        self.assertEqual((room.stride(), room.storage_offset()), ((60, 1, 15, 3), 1))

    def test_peers_agree_with_their_references(self) -> None:
        for name in "A5", "D8", "E1", "F2", "dilate5-u8", "nv12-rgb":
            job = ROWS[name].job(SMALL)
            inputs = [data.drawn(x, "cpu") for x in job.inputs.values()]
            peer = torch.compile(data.whole_peer(job), backend="eager", fullgraph=True)
            results = peer(*data.arguments_for(job, inputs))
            with self.subTest(name):
                self.assertLess(data.checked(job, results, data.reference(job, inputs), 1), 1e-4)
            torch.compiler.reset()


class Guises(unittest.TestCase):
    def test_each_changes_only_its_own_thing(self) -> None:
        images = {name: guise_of("B4", name).inputs["x"] for name in VARIED if name not in CHANNELS}
        own = ROWS["B4"].job(Size()).inputs["x"]
        self.assertEqual(images["layout"], replace(own, layout="nchw"))
        self.assertEqual((own.dtype, images["type"]), (f16, replace(own, dtype=torch.float32)))
        self.assertEqual(images["larger"].shape, (128, 59, 59, 96))
        self.assertEqual(images["one"].shape, (1, 56, 56, 96))
        self.assertNotIn("96_c", source_of(guise_of("B4", "run-time"))[0])

    def test_frames_get_other_channels_unless_the_job_names_their_colours(self) -> None:
        shapes = [x.shape for x in guise_of("to-planes", "rgba").operands]
        self.assertEqual(shapes, [(16, 1080, 1920, 4), (16, 4, 1080, 1920)])
        self.assertEqual(guise_of("warp-u8", "grey").inputs["x"].shape, (16, 1080, 1920, 1))
        for row in "grey-u8", "nv12-rgb", "D2", "B4":
            self.assertIsNone(guise(ROWS[row], "rgba", Size()))

    def test_one_that_changes_nothing_is_left_out(self) -> None:
        self.assertIsNone(guise(ROWS["sobel-u8"], "layout", Size()))
        self.assertIsNone(guise(ROWS["batch1"], "one", Size()))

    def test_sizes_share_a_library(self) -> None:
        own, numbers = source_of(ROWS["A8"].job(Size()))
        other, others = source_of(guise_of("A8", "larger"))
        self.assertEqual(own, other)
        self.assertEqual((numbers[-2:], others[-2:]), ([400, 711], [403, 713]))


class Report(unittest.TestCase):
    def test_a_family_has_its_means_and_losses(self) -> None:
        rows = {
            "wins": {"us": 20, "floor_us": 10, "peers": {"eager": 900, "compile": 80}},
            "loses": {"us": 80, "floor_us": 10, "peers": {"eager": 20}, "target_us": 79},
            "cannot run": {"floor_us": 10, "peers": {"eager": 20}, "target_us": 30},
        }
        family = report.families_of({name: row | {"family": "f"} for name, row in rows.items()})[
            "f"
        ]
        self.assertAlmostEqual(family["over_floor"], 4)
        self.assertAlmostEqual(family["over_peer"], 1)
        self.assertEqual((family["rows"], family["losses"], family["misses"]), (3, 2, 2))
        self.assertFalse(family["lacks_peer"])
        untimed = rows["wins"] | {"family": "f", "notes": ["compile failed: no kernel"]}
        self.assertTrue(report.families_of({"wins": untimed})["f"]["lacks_peer"])

    def test_a_target_is_a_multiple_of_what_it_names(self) -> None:
        row = {"floor_us": 10, "peers": {"eager": 50}}
        names = "us", "floor", "eager", "other", "compile", "peer"
        targets = [report.target_of(row, 2, of, {"other": {"us": 7}}) for of in names]
        self.assertEqual(targets, [2, 20, 100, 14, None, 100])
