% Summaries over the answers of a goal. A head such as total(Group, sum<Value>) calls aggregate/5.

:- use_module(library(lists)).
:- use_module(library(apply)).

aggregate(Summary, Value, Group, Goal, (Key, Result)) :-
    all((Group, Value), Goal, Pairs), enum_groups(Pairs, Key, Values), call(Summary, Values, Result).

sum(Numbers, Sum) :- sum_list(Numbers, Sum).
max(Numbers, Largest) :- max_list(Numbers, Largest).
min(Numbers, Smallest) :- min_list(Numbers, Smallest).
avg(Numbers, Mean) :- sum_list(Numbers, Sum), length(Numbers, Count), Mean is Sum / Count.
