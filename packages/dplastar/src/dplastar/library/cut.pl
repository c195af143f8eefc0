% Ordered rules: cut(r(X)) calls r(Index, X) with the lowest Index that succeeds.

cut(Goal) :- cut(Goal, _).
cut(Goal, Index) :-
    Goal =.. [Name|Arguments],
    Rule =.. [Name, Slot|Arguments],
    '$indexes'(Rule, Indexes),
    '$first_rule'(Indexes, Slot, Rule, Index).

'$first_rule'([Index|_], Index, Rule, Index) :- Rule.
'$first_rule'([Earlier|Indexes], Slot, Rule, Index) :-
    Indexes \== [], \+ (Slot = Earlier, Rule), '$first_rule'(Indexes, Slot, Rule, Index).
