"""Whether the process runs a program that knows only NumPy, as under `ferrule run`.

Then nothing may show ferrule through. Pickles are NumPy's, unseeded generators have NumPy's streams,
and a GPU's arrays move to memory that the host can reach when NumPy or a library needs them.
"""

is_on = False
