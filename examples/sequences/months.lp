% The days in each month of a common year.
days((1;3;5;7;8;10;12),31).
days((4;6;9;11),30).
days(2,28).
