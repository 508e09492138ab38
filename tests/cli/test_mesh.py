"""`rondo mesh`."""

from program import ProgramTest

TRANSPOSED = """\
mesh: dp=2 cp=2 tp=3
  dp=0 cp=0 |  0  1  2
  dp=0 cp=1 |  3  4  5
  dp=1 cp=0 |  6  7  8
  dp=1 cp=1 |  9 10 11

slice through rank 4: tp=3 dp=2
  tp=0 |  3  9
  tp=1 |  4 10
  tp=2 |  5 11

groups along tp:
  dp=0 |  3  4  5
  dp=1 |  9 10 11

groups along dp:
  tp=0 |  3  9
  tp=1 |  4 10
  tp=2 |  5 11
"""


class Mesh(ProgramTest):
    def test_a_slice_and_its_groups(self):
        result = self.rondo("mesh", "dp=2", "cp=2", "tp=3", "--slice", "tp,dp", "--rank", 4)
        self.assertEqual(result.stdout, TRANSPOSED)

    def test_a_table_and_a_flattened_dim(self):
        words = ["mesh", "a=2,b=2,c=2", "--ranks", "8,7,6,5,4,3,2,1", "--flatten"]
        self.assertIn("rank 8: a_c=4\n  | 8 7 4 3\n", self.rondo(*words, "a,c").stdout)
        groups = "groups along x:\n  b=0 | 8 7 4 3\n  b=1 | 6 5 2 1\n"
        self.assertIn(groups, self.rondo(*words, "a,c=x", "--slice", "x,b").stdout)

    def test_bad_input(self):
        self.assert_refused("NAME=SIZE", "mesh", "2x2")
        self.assert_refused("the size of a must be a whole number", "mesh", "a=two")
        self.assert_refused("valid names: 'a', 'b'", "mesh", "a=2", "b=2", "--slice", "c")
        self.assert_refused("rank 2 is not in", "mesh", "a=2", "--rank", 2)
        self.assert_refused("too large to print", "mesh", "a=1000000", "b=1000000")
