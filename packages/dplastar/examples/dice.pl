% Annotated disjunctions, lists and arithmetic: the total of three dice, of which one is loaded.

:- use_module(library(lists)).
:- use_module(library(apply)).

1/6::roll(Die, 1); 1/6::roll(Die, 2); 1/6::roll(Die, 3);
1/6::roll(Die, 4); 1/6::roll(Die, 5); 1/6::roll(Die, 6) :- member(Die, [red, blue]).
0.5::roll(loaded, 1); 0.5::roll(loaded, 6).

total(Total) :- maplist(roll, [red, blue, loaded], Faces), sum_list(Faces, Total).

query(total(Total)) :- between(16, 18, Total).
