% Lists. A predicate that ends in chk, or that tests membership, takes the first match only.

member(Item, List) :- '$suffix'(List, Rest), Rest = [Item|_].

memberchk(Item, [Item|_]).
memberchk(Item, [Other|Rest]) :- Item \= Other, memberchk(Item, Rest).

append([], Back, Back).
append([Item|Front], Back, [Item|Whole]) :- append(Front, Back, Whole).

append([], []).
append([List|Lists], Whole) :- var(Whole), append(Lists, Back), append(List, Back, Whole).
append([List|Lists], Whole) :- nonvar(Whole), append(List, Back, Whole), append(Lists, Back).

prefix(Front, Whole) :- append(Front, _, Whole).
head([Item|_], Item).
last(List, Item) :- '$suffix'(List, Rest), Rest = [Item].
nextto(Left, Right, List) :- '$suffix'(List, Rest), Rest = [Left, Right|_].

select(Item, [Item|Rest], Rest).
select(Item, [Other|List], [Other|Rest]) :- select(Item, List, Rest).

selectchk(Item, [Item|Rest], Rest).
selectchk(Item, [Other|List], [Other|Rest]) :- Item \= Other, selectchk(Item, List, Rest).

select(Old, [Old|Rest], New, [New|Rest]).
select(Old, [Other|List], New, [Other|Changed]) :- select(Old, List, New, Changed).

selectchk(Old, [Old|Rest], New, [New|Rest]).
selectchk(Old, [Other|List], New, [Other|Changed]) :- Old \= Other, selectchk(Old, List, New, Changed).

delete([], _, []).
delete([Item|List], Unwanted, Kept) :- \+ Item \= Unwanted, delete(List, Unwanted, Kept).
delete([Item|List], Unwanted, [Item|Kept]) :- Item \= Unwanted, delete(List, Unwanted, Kept).

nth0(Index, List, Item) :- '$nth'(0, Index, List, Item).
nth1(Index, List, Item) :- '$nth'(1, Index, List, Item).
'$nth'(First, Index, List, Item) :- var(Index), '$number'(List, First, Pairs), member(Index-Item, Pairs).
'$nth'(First, Index, List, Item) :- nonvar(Index), Skipped is Index - First, '$after'(Skipped, List, Item).
'$number'([], _, []).
'$number'([Item|Items], Index, [Index-Item|Pairs]) :- Next is Index + 1, '$number'(Items, Next, Pairs).
'$after'(0, [Item|_], Item).
'$after'(Skipped, [_|List], Item) :- Skipped > 0, Fewer is Skipped - 1, '$after'(Fewer, List, Item).

nth0(0, [Item|Rest], Item, Rest).
nth0(Index, [Other|List], Item, [Other|Rest]) :-
    nonvar(Index), Index > 0, Earlier is Index - 1, nth0(Earlier, List, Item, Rest).
nth0(Index, [Other|List], Item, [Other|Rest]) :-
    var(Index), nth0(Earlier, List, Item, Rest), Index is Earlier + 1.
nth1(Index, List, Item, Rest) :- nonvar(Index), Earlier is Index - 1, nth0(Earlier, List, Item, Rest).
nth1(Index, List, Item, Rest) :- var(Index), nth0(Earlier, List, Item, Rest), Index is Earlier + 1.

proper_length(List, Length) :- length(List, Length).
same_length([], []).
same_length([_|Left], [_|Right]) :- same_length(Left, Right).

reverse(List, Reversed) :- '$reverse'(List, [], Reversed).
'$reverse'([], Reversed, Reversed).
'$reverse'([Item|List], Done, Reversed) :- '$reverse'(List, [Item|Done], Reversed).

permutation(List, Shuffled) :- same_length(List, Shuffled), '$permute'(List, Shuffled).
'$permute'([], []).
'$permute'(List, [Item|Shuffled]) :- select(Item, List, Rest), '$permute'(Rest, Shuffled).

flatten(Nested, Flat) :- '$flatten'(Nested, [], Flat).
'$flatten'(Item, Back, [Item|Back]) :- var(Item).
'$flatten'(Item, Back, [Item|Back]) :- Item \= [], Item \= [_|_].
'$flatten'(Item, Back, Back) :- Item == [].
'$flatten'(List, Back, Flat) :-
    nonvar(List), List = [First|Rest], '$flatten'(Rest, Back, Later), '$flatten'(First, Later, Flat).

max_member(Largest, List) :- sort(List, Sorted), last(Sorted, Largest).
min_member(Smallest, List) :- sort(List, [Smallest|_]).

sum_list(Numbers, Sum) :- '$reduce'(Numbers, +, 0, Sum).
max_list([First|Numbers], Largest) :- '$reduce'(Numbers, max, First, Largest).
min_list([First|Numbers], Smallest) :- '$reduce'(Numbers, min, First, Smallest).
'$reduce'([], _, Result, Result).
'$reduce'([Number|Numbers], Operation, Before, Result) :-
    '$combine'(Operation, Before, Number, Expression),
    After is Expression,
    '$reduce'(Numbers, Operation, After, Result).
'$combine'(+, A, B, A + B).
'$combine'(max, A, B, max(A, B)).
'$combine'(min, A, B, min(A, B)).

numlist(High, High, [High]).
numlist(Low, High, [Low|Numbers]) :- Low < High, Next is Low + 1, numlist(Next, High, Numbers).

make_list(0, _, []).
make_list(Length, Item, [Item|Items]) :- Length > 0, Shorter is Length - 1, make_list(Shorter, Item, Items).

is_set(List) :- sort(List, Distinct), same_length(List, Distinct).
list_to_set(List, Set) :- '$distinct'(List, Set).

intersection([], _, []).
intersection([Item|Left], Right, [Item|Both]) :- memberchk(Item, Right), intersection(Left, Right, Both).
intersection([Item|Left], Right, Both) :- \+ memberchk(Item, Right), intersection(Left, Right, Both).

subtract([], _, []).
subtract([Item|Left], Right, Rest) :- memberchk(Item, Right), subtract(Left, Right, Rest).
subtract([Item|Left], Right, [Item|Rest]) :- \+ memberchk(Item, Right), subtract(Left, Right, Rest).

union(Left, Right, Either) :- subtract(Left, Right, Extra), append(Extra, Right, Either).

subset([], _).
subset([Item|Items], Set) :- memberchk(Item, Set), subset(Items, Set).

zip([], [], []).
zip([Left|Lefts], [Right|Rights], [(Left, Right)|Pairs]) :- zip(Lefts, Rights, Pairs).
unzip(Pairs, Lefts, Rights) :- zip(Lefts, Rights, Pairs).

sub_list(List, Before, Length, After, Part) :-
    append(Front, Rest, List), length(Front, Before),
    append(Part, Back, Rest), length(Part, Length), length(Back, After).

enum_groups(Pairs, Group, Values) :- '$groups'(Pairs, Groups), member(Group-Values, Groups).
enum_groups(Keys, Items, Group, Values) :- zip(Keys, Items, Pairs), enum_groups(Pairs, Group, Values).

% Each item in turn is taken with its share of the weight that is left. The same Id makes the same draw.
select_uniform(Id, Items, Item, Rest) :-
    length(Items, Count), make_list(Count, 1, Weights), '$draw'(uniform(Id), Weights, Items, Item, Rest).
select_weighted(Id, Pairs, Item, Rest) :-
    zip(Weights, Items, Pairs), select_weighted(Id, Weights, Items, Item, Rest).
select_weighted(Id, Weights, Items, Item, Rest) :-
    sum_list(Weights, Total), Total > 0, '$draw'(weighted(Id), Weights, Items, Item, Rest).

'$draw'(_, [_], [Item], Item, []).
'$draw'(Id, Weights, [Item|Rest], Item, Rest) :- Rest \== [], '$stop'(Id, Weights, [Item|Rest]).
'$draw'(Id, [Weight|Weights], [Other|Items], Item, [Other|Rest]) :-
    Items \== [], \+ '$stop'(Id, [Weight|Weights], [Other|Items]), '$draw'(Id, Weights, Items, Item, Rest).

Share::'$stop'(_, [Weight|Weights], _) :-
    '$total'(Weights, Later), Share is min(1, Weight / max(Weight + Later, 1.0e-300)).
'$total'([], 0).
'$total'([Weight|Weights], Total) :- '$total'(Weights, Later), Total is Weight + Later.
