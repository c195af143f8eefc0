% A row of handwritten symbols, digits and operators in turn, is a formula with a value.

nn(encoder, [Image], Code) :: code(Image, Code).
nn(digit_net, [Code], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(Code, Digit).
nn(operator_net, [Code], Operator, [plus, minus, times, over]) :: operator(Code, Operator).

formula(Length, Value) :- codes(0, Length, [First|Rest]), digit(First, Term), rest(Rest, 0, Term, Value).

codes(Length, Length, []).
codes(At, Length, [Code|Codes]) :-
    At < Length, code(tensor(images(At)), Code), Next is At + 1, codes(Next, Length, Codes).

% Sum holds the finished terms, and Term the product that may still grow.
rest([], Sum, Term, Value) :- var(Value), Value is Sum + Term.
rest([], Sum, Term, Value) :- number(Value), abs(Sum + Term - Value) < 0.0001.
rest([Sign, Number|Rest], Sum, Term, Value) :-
    reads_on(Rest, Value),
    operator(Sign, Operator),
    digit(Number, Digit),
    apply(Operator, Sum, Term, Digit, NextSum, NextTerm),
    rest(Rest, NextSum, NextTerm, Value).
% When the value is known, the last digit follows from the last operator, so no search for them is needed.
rest([Sign, Number], Sum, Term, Value) :-
    number(Value),
    Gap is Value - Sum,
    candidate(Operator, Term, Gap, Digit),
    apply(Operator, Sum, Term, Digit, NextSum, NextTerm),
    rest([], NextSum, NextTerm, Value),
    operator(Sign, Operator),
    digit(Number, Digit).

reads_on([_|_], _).
reads_on([], Value) :- var(Value).

candidate(plus, Term, Gap, Digit) :- Digit is round(Gap - Term), between(0, 9, Digit).
candidate(minus, Term, Gap, Digit) :- Digit is round(Term - Gap), between(0, 9, Digit).
candidate(times, Term, Gap, Digit) :- Term =\= 0, Digit is round(Gap / Term), between(0, 9, Digit).
candidate(over, Term, Gap, Digit) :- Gap =\= 0, Digit is round(Term / Gap), between(1, 9, Digit).
candidate(Operator, Term, _, Digit) :- Term =:= 0, member(Operator, [times, over]), between(0, 9, Digit).

apply(plus, Sum, Term, Digit, NextSum, Digit) :- NextSum is Sum + Term.
apply(minus, Sum, Term, Digit, NextSum, NextTerm) :- NextSum is Sum + Term, NextTerm is -Digit.
apply(times, Sum, Term, Digit, Sum, NextTerm) :- NextTerm is Term * Digit.
apply(over, Sum, Term, Digit, Sum, NextTerm) :- Digit > 0, NextTerm is Term / Digit.
