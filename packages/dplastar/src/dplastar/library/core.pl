% The builtins that are written in Prolog. Names that start with $ are hidden from proofs and messages.

(A, B) :- A, B.
(A ; _) :- A.
(_ ; B) :- B.
\+ Goal :- \+ Goal.
true.
once(Goal) :- Goal.

% Each answer comes with the literal that makes it true. Every subset of the answers is a possible list.
findall(Template, Goal, List) :-
    '$complete_bag'('$solution'(Template, Goal)), '$answers'(Answers), '$sublist'(Answers, List).
all_or_none(Template, Goal, List) :-
    '$complete'('$solution'(Template, Goal)), '$answers'(Answers), '$sublist'(Answers, List).
all(Template, Goal, [First|Rest]) :- all_or_none(Template, Goal, [First|Rest]).
possible(Goal) :-
    '$complete'(Goal), '$answers'(Answers), '$suffix'(Answers, [Goal-_|_]).

'$solution'(_, Goal) :- Goal.
'$sublist'([], []).
'$sublist'(['$solution'(Item, _)-Literal|Answers], [Item|Items]) :-
    '$holds'(Literal), '$given'(Literal, Answers, Rest), '$sublist'(Rest, Items).
'$sublist'([_-Literal|Answers], Items) :-
    '$fails'(Literal), Opposite is Literal xor 1, '$given'(Opposite, Answers, Rest), '$sublist'(Rest, Items).

% Later answers with the same literal, or its opposite, follow this one. Literal 0 is true and 1 is false.
'$given'(0, Answers, Answers).
'$given'(Known, Answers, Rest) :- Known > 0, '$settle'(Answers, Known, Rest).
'$settle'([], _, []).
'$settle'([Answer-Literal|Answers], Known, [Answer-Settled|Rest]) :-
    Difference is Literal xor Known,
    (Difference < 2, Settled = Difference ; Difference >= 2, Settled = Literal),
    '$settle'(Answers, Known, Rest).

compare('<', A, B) :- A @< B.
compare('=', A, B) :- A == B.
compare('>', A, B) :- A @> B.

succ(A, B) :- '$plus'(A, 1, B, succ(A, B)).
plus(A, B, Sum) :- '$plus'(A, B, Sum, plus(A, B, Sum)).
'$plus'(A, B, Sum, _) :- integer(A), integer(B), Sum is A + B.
'$plus'(A, B, Sum, _) :- integer(A), var(B), integer(Sum), B is Sum - A.
'$plus'(A, B, Sum, _) :- var(A), integer(B), integer(Sum), A is Sum - B.
'$plus'(A, B, Sum, Call) :- \+ '$solvable'(A, B, Sum), '$bad_mode'(Call).
'$solvable'(A, B, _) :- integer(A), integer(B).
'$solvable'(A, B, Sum) :- integer(Sum), (integer(A), var(B) ; var(A), integer(B)).

% As in ProbLog, a list with an unbound tail counts.
is_list(List) :- nonvar(List), '$ends_well'(List).
'$ends_well'(End) :- var(End).
'$ends_well'(End) :- End == [].
'$ends_well'(List) :- nonvar(List), List = [_|Tail], '$ends_well'(Tail).

try_call(Goal) :- '$defined'(Goal, []), call(Goal).
try_call(Goal, A) :- '$defined'(Goal, [A]), call(Goal, A).
try_call(Goal, A, B) :- '$defined'(Goal, [A, B]), call(Goal, A, B).
try_call(Goal, A, B, C) :- '$defined'(Goal, [A, B, C]), call(Goal, A, B, C).
try_call(Goal, A, B, C, D) :- '$defined'(Goal, [A, B, C, D]), call(Goal, A, B, C, D).
try_call(Goal, A, B, C, D, E) :- '$defined'(Goal, [A, B, C, D, E]), call(Goal, A, B, C, D, E).
try_call(Goal, A, B, C, D, E, F) :-
    '$defined'(Goal, [A, B, C, D, E, F]), call(Goal, A, B, C, D, E, F).
try_call(Goal, A, B, C, D, E, F, G) :-
    '$defined'(Goal, [A, B, C, D, E, F, G]), call(Goal, A, B, C, D, E, F, G).
try_call(Goal, A, B, C, D, E, F, G, H) :-
    '$defined'(Goal, [A, B, C, D, E, F, G, H]), call(Goal, A, B, C, D, E, F, G, H).
