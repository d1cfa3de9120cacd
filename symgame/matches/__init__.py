"""Going through a solved game one move at a time, for `browse` and `symgame play`."""
