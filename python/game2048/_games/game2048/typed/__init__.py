"""The parts of `parse_board`: a board's rows are in `brackets` or on `lines`, and hold `cells`."""
