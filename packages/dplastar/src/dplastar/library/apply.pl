% Calling a goal on the items of lists.

maplist(_, []).
maplist(Goal, [A|As]) :- call(Goal, A), maplist(Goal, As).
maplist(_, [], []).
maplist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), maplist(Goal, As, Bs).
maplist(_, [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs]) :- call(Goal, A, B, C), maplist(Goal, As, Bs, Cs).
maplist(_, [], [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds]) :- call(Goal, A, B, C, D), maplist(Goal, As, Bs, Cs, Ds).

include(Test, List, Passed) :- partition(Test, List, Passed, _).
exclude(Test, List, Failed) :- partition(Test, List, _, Failed).

partition(_, [], [], []).
partition(Test, [Item|Items], [Item|Passed], Failed) :- call(Test, Item), partition(Test, Items, Passed, Failed).
partition(Test, [Item|Items], Passed, [Item|Failed]) :-
    \+ call(Test, Item), partition(Test, Items, Passed, Failed).

partition(_, [], [], [], []).
partition(Judge, [Item|Items], Less, Equal, Greater) :-
    call(Judge, Item, Order),
    partition(Judge, Items, Less0, Equal0, Greater0),
    '$file'(Order, Item, Less0/Equal0/Greater0, Less/Equal/Greater).
'$file'('<', Item, Less/Equal/Greater, [Item|Less]/Equal/Greater).
'$file'('=', Item, Less/Equal/Greater, Less/[Item|Equal]/Greater).
'$file'('>', Item, Less/Equal/Greater, Less/Equal/[Item|Greater]).

convlist(_, [], []).
convlist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), convlist(Goal, As, Bs).
convlist(Goal, [A|As], Bs) :- \+ call(Goal, A, _), convlist(Goal, As, Bs).

foldl(_, [], End, End).
foldl(Goal, [A|As], Start, End) :- call(Goal, A, Start, Next), foldl(Goal, As, Next, End).
foldl(_, [], [], End, End).
foldl(Goal, [A|As], [B|Bs], Start, End) :- call(Goal, A, B, Start, Next), foldl(Goal, As, Bs, Next, End).
foldl(_, [], [], [], End, End).
foldl(Goal, [A|As], [B|Bs], [C|Cs], Start, End) :-
    call(Goal, A, B, C, Start, Next), foldl(Goal, As, Bs, Cs, Next, End).
foldl(_, [], [], [], [], End, End).
foldl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], Start, End) :-
    call(Goal, A, B, C, D, Start, Next), foldl(Goal, As, Bs, Cs, Ds, Next, End).
foldl_noinit(Goal, [Start|Items], End) :- foldl(Goal, Items, Start, End).

% As in ProbLog, the list of results leaves out the starting value.
scanl(_, [], _, []).
scanl(Goal, [A|As], Start, [Next|Later]) :- call(Goal, A, Start, Next), scanl(Goal, As, Next, Later).
scanl(_, [], [], _, []).
scanl(Goal, [A|As], [B|Bs], Start, [Next|Later]) :-
    call(Goal, A, B, Start, Next), scanl(Goal, As, Bs, Next, Later).
scanl(_, [], [], [], _, []).
scanl(Goal, [A|As], [B|Bs], [C|Cs], Start, [Next|Later]) :-
    call(Goal, A, B, C, Start, Next), scanl(Goal, As, Bs, Cs, Next, Later).
scanl(_, [], [], [], [], _, []).
scanl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], Start, [Next|Later]) :-
    call(Goal, A, B, C, D, Start, Next), scanl(Goal, As, Bs, Cs, Ds, Next, Later).

% Parameters>>Body gets fresh variables at each call, except those of Free in Free/Parameters>>Body.
'>>'(Parameters, Body, A) :- '$lambda'(Parameters, Body, [A]).
'>>'(Parameters, Body, A, B) :- '$lambda'(Parameters, Body, [A, B]).
'>>'(Parameters, Body, A, B, C) :- '$lambda'(Parameters, Body, [A, B, C]).
'>>'(Parameters, Body, A, B, C, D) :- '$lambda'(Parameters, Body, [A, B, C, D]).
'>>'(Parameters, Body, A, B, C, D, E) :- '$lambda'(Parameters, Body, [A, B, C, D, E]).
'>>'(Parameters, Body, A, B, C, D, E, F) :- '$lambda'(Parameters, Body, [A, B, C, D, E, F]).
'$lambda'(Free/Parameters, Body, Values) :- '$copy'(Free/Parameters-Body, Free/Values-Goal), Goal.
'$lambda'(Parameters, Body, Values) :- Parameters \= _/_, '$copy'(Parameters-Body, Values-Goal), Goal.
