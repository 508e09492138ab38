""".npy files as NumPy writes them, through the program and back into NumPy."""

import itertools

import numpy as np
from program import ProgramTest

KINDS = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


class Npy(ProgramTest):
    def round_trip(self, cases):
        tensors = []
        for at, (array, version) in enumerate(cases):
            with open(self.folder / f"in{at}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version)
            # Each element is also decoded, by comparison with a wider type.
            np.save(self.folder / f"wide{at}.npy", array.astype("c16", order="C"))
            tensors.append(
                {"input": f"in{at}.npy", "output": f"out{at}.npy", "expected": f"wide{at}.npy"}
            )
        self.rondo("run", self.scene(*tensors))
        for at, (array, _) in enumerate(cases):
            back = np.load(self.folder / f"out{at}.npy")
            self.assertEqual((back.shape, back.dtype), (array.shape, array.dtype.newbyteorder("=")))
            np.testing.assert_array_equal(back, array)

    def test_every_dtype_in_both_byte_orders(self):
        # These wrap in narrow and unsigned types, to numbers that a double still holds exactly.
        values = np.array([0, 1, -2048, 127, 200])
        cases = [values.astype(order + kind) for kind in KINDS for order in "<>"]
        cases.append(np.array([1 + 2j, -3j], ">c8"))
        cases.append(np.arange(1 << 16, dtype="u2").view("f2"))
        self.round_trip([(array, None) for array in cases])

    def test_every_version_order_and_shape(self):
        shapes = [(), (0,), (3, 0, 2), (5,), (2, 3), (2, 1, 3, 2, 4, 2)]
        self.round_trip(
            [
                (np.arange(np.prod(shape, dtype=int), dtype=">i4").reshape(shape).copy(order), v)
                for shape, order, v in itertools.product(shapes, "CF", [(1, 0), (2, 0), (3, 0)])
            ]
        )

    def test_bfloat16_as_ml_dtypes_saves_it(self):
        values = np.array([[1.5, -2, 0], [2.0**100, np.inf, np.nan]], "f4")
        bits = (values.view("u4") >> 16).astype("u2")
        np.save(self.folder / "wide.npy", values)
        # It saves raw bytes with an order. NumPy alone reads those, and saves them with none.
        for descr in "<V2", ">V2", "|V2":
            with open(self.folder / "in.npy", "wb") as file:
                header = {"descr": descr, "fortran_order": False, "shape": (2, 3)}
                np.lib.format.write_array_header_1_0(file, header)
                file.write(bits.astype(descr.replace("V", "u")).tobytes())
            tensor = {"input": "in.npy", "dtype": "bf16", "output": "out.npy"}
            wide = {"input": "wide.npy", "expected": "in.npy"}
            self.rondo("run", self.scene(tensor | {"expected": "wide.npy"}, wide))
            np.testing.assert_array_equal(np.load(self.folder / "out.npy").view("u2"), bits)

    def test_python_2_header(self):
        header = b"{'shape': (2L,), 'fortran_order': False, 'descr': '|u1'}\n"
        preamble = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little")
        (self.folder / "old.npy").write_bytes(preamble + header + b"\5\6")
        self.rondo("run", self.scene({"input": "old.npy", "output": "new.npy"}))
        self.assertEqual(np.load(self.folder / "new.npy").tolist(), [5, 6])

    def test_unsupported_arrays_are_refused_by_name(self):
        scene = self.scene({"input": "bad.npy"})
        for array, message in [
            (np.array([{}, None]), "object arrays"),
            (np.zeros(2, [("é", "f4")]), "structured arrays"),
            (np.array(["text"]), "dtype '<U4' is not supported"),
            (np.array(["2020-01-01"], "M8[D]"), "dtype '<M8[D]' is not supported"),
            (np.zeros((1,) * 7), "the array has 7 dimensions; the limit is 6"),
        ]:
            np.save(self.folder / "bad.npy", array)
            self.assert_refused(f"bad.npy: {message}", "run", scene)

    def test_damaged_files_are_refused_by_name(self):
        scene = self.scene({"input": "bad.npy"})
        np.save(self.folder / "good.npy", np.arange(4.0))
        np.savez(self.folder / "good.npz", np.arange(4.0))
        good = (self.folder / "good.npy").read_bytes()
        for content, message in [
            *((good[:size], "the file is truncated") for size in (0, 3, 7, 9, 60, 128, 159)),
            (good.replace(b"(4,), }" + b" " * 12, b"(4000000000000,), }"), "the file is truncated"),
            (good.replace(b"NUMPY\1", b"NUMPY\4"), ".npy version 4.0"),
            (good.replace(b"False", b"maybe"), "the .npy header is malformed"),
            ((self.folder / "good.npz").read_bytes(), "this is a .npz archive"),
            (b"1,2,3\n", "this is not a .npy file"),
        ]:
            (self.folder / "bad.npy").write_bytes(content)
            self.assert_refused(f"bad.npy: {message}", "run", scene)
