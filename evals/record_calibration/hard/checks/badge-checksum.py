from runner import main
from test_outputs import test_captures, test_every_byte, test_every_length, test_lower_case, test_zeros

main(globals())
