% Goal => Group/name(Args...) calls collect_name(Goal, Group, Args...). Without Group/, the group is none.

:- use_module(library(lists)).
:- use_module(library(apply)).

Goal => Group/Collector :- '$collect'(Goal, Group, Collector).
Goal => Collector :- Collector \= _/_, '$collect'(Goal, none, Collector).

'$collect'(Goal, Group, Collector) :-
    Collector =.. [Name|Arguments],
    '$prefixed'(collect_, Name, Predicate),
    Call =.. [Predicate, Goal, Group|Arguments],
    Call.

collect_list(Goal, Value, Values) :- all(Value, Goal, Values).
collect_list(Goal, Group, Value, Values) :- all((Group, Value), Goal, Pairs), enum_groups(Pairs, Group, Values).
