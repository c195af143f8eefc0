% Each sentence of a story links two people. Walking from one person to another composes those relations.

nn(encoder, [Words], Code) :: code(Words, Code).
nn(subject_net, [Code], Subject, [first, second]) :: subject(Code, Subject).
nn(gender_net, [Code], Gender, [male, female]) :: gender(Code, Gender).
nn(relation_net, [Code], Relation, [child, child_in_law, parent, parent_in_law, sibling, sibling_in_law,
                                    grandparent, grandchild, nephew, uncle, so]) :: relation(Code, Relation).

% To is From's Name. Links holds link(Sentence, First, Second), with the people in the order they are named.
kin(Links, From, To, Name) :- walk(Links, From, To, [], Name).

walk(Links, From, To, Before, Name) :-
    select(link(Sentence, First, Second), Links, Rest),
    across(Subject, First, Second, From, Next),
    code(tensor(words(Sentence)), Code),
    subject(Code, Subject),
    relation(Code, Relation),
    push(Relation, Before, After),
    (Next = To, After = [Whole], gender(Code, Gender), name(Whole, Gender, Name) ; walk(Rest, Next, To, After, Name)).

% A sentence says what its subject is to the other person.
across(first, First, Second, Second, First).
across(second, First, Second, First, Second).

% The rules do not associate, so a relation may wait on a stack for those after it to be composed.
push(Relation, Stack, [Relation|Stack]).
push(Relation, [Earlier|Stack], After) :- compose(Earlier, Relation, Both), push(Both, Stack, After).

compose(child, child, grandchild).
compose(so, grandchild, grandchild).
compose(grandchild, sibling, grandchild).
compose(parent, parent, grandparent).
compose(sibling, grandparent, grandparent).
compose(child, sibling, child).
compose(so, child, child).
compose(sibling, parent, parent).
compose(child, grandparent, parent).
compose(child, uncle, sibling).
compose(parent, child, sibling).
compose(sibling, sibling, sibling).
compose(child, so, child_in_law).
compose(so, parent, parent_in_law).
compose(sibling, child, nephew).
compose(parent, sibling, uncle).

name(Relation, male, Name) :- names(Relation, Name, _).
name(Relation, female, Name) :- names(Relation, _, Name).

names(child, son, daughter).
names(child_in_law, son_in_law, daughter_in_law).
names(parent, father, mother).
names(parent_in_law, father_in_law, mother_in_law).
names(sibling, brother, sister).
names(sibling_in_law, brother_in_law, sister_in_law).
names(grandparent, grandfather, grandmother).
names(grandchild, grandson, granddaughter).
names(nephew, nephew, niece).
names(uncle, uncle, aunt).
names(so, husband, wife).
