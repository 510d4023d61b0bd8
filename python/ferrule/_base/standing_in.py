"""Whether the process runs a program that knows only NumPy, as under `ferrule run`.

Then nothing may show ferrule through. Pickles are NumPy's, and so are the streams of unseeded
generators. A GPU's arrays move to memory that the host can reach when a library needs them.
"""

is_on = False
